/* Firmware on a PC: it multiplies the generator on the simulated core, and checks the product.
 * On the device, only ecc_init's last two arguments differ. */
#include <stdio.h>
#include <string.h>

#include "ecc_core.h"
#include "ecc_model.h"

{% for name, octets in numbers.items() %}
static const uint8_t {{ name }}[] = {
{% for row in octets | batch(16) %}
   {% for octet in row %} {{ "0x%02x" % octet }},{% endfor %}

{% endfor %}
};
{% endfor %}

int main(void) {
  void *model = ecc_model_open();
  uint8_t product[sizeof expected];
  ecc_core core;
  int status = ecc_init(&core, model, ecc_model_random);
  if (!status) status = ecc_multiply(&core, k, generator, product);
  int is_right = status == ECC_OK && !memcmp(product, expected, sizeof product);
  printf("%s: status %d after %llu cycles\n", is_right ? "PASSED" : "FAILED", status,
         (unsigned long long)ecc_model_cycles(model));
  ecc_model_close(model);
  return !is_right;
}
