/* {{ core.name }} under simulation, for firmware that is developed and tested on a PC.
 *
 * The library has the C driver, unchanged, and gives it this core's bus. The clock runs only
 * during a transfer or ecc_model_run, so a driver that polls keeps it running.
 */
#ifndef ECC_MODEL_H
#define ECC_MODEL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A core that has just been reset. Give it to ecc_init as its base. */
void *ecc_model_open(void);
void ecc_model_close(void *model);

void ecc_model_reset(void *model);
void ecc_model_run(void *model, uint64_t cycles);
int ecc_model_irq(void *model);
uint64_t ecc_model_cycles(void *model);
uint64_t ecc_model_bus_errors(void *model); /* Each of these transfers has read as 0. */

/* From the operating system. It suits the `random` of ecc_init{{ ", and is the core's noise too" if plan.seals }}. */
uint32_t ecc_model_random(void);
{% if plan.seals %}

/* Highest byte first. Until this is called it is all zeros, and no key can be derived. */
void ecc_model_set_root_secret(void *model, const uint8_t secret[32]);
{% endif %}

#ifdef __cplusplus
}
#endif

#endif
