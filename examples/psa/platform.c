/* What the PSA driver asks of a platform. Here that is a PC, with a package's model as its core. */
#include "ecc_core_psa.h"
#include "ecc_model.h"

void *model;

int ecc_psa_platform_init(ecc_core *core) {
  static const uint8_t root_secret[32] = "only an example: use fuses";
  if (!model) model = ecc_model_open();
  ecc_model_set_root_secret(model, root_secret);
  return ecc_init(core, model, ecc_model_random); /* On a device: its address, and its generator. */
}

const ecc_psa_derived_key *ecc_psa_platform_derived_key(psa_drv_slot_number_t number) {
  static const ecc_psa_derived_key identity = {PSA_ECC_FAMILY_SECP_R1, 256,
                                               PSA_ALG_ECDSA(PSA_ALG_ANY_HASH), "identity"};
  return number == 0 ? &identity : NULL;
}
