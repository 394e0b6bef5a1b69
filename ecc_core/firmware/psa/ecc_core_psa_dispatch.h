/* What Mbed TLS 3.6 calls, once patch_mbedtls.py has changed its dispatch.
 *
 * Each function has the parameters of the driver wrapper of the same name. For a key that is not in
 * the core, PSA_ERROR_NOT_SUPPORTED has the library go on to its other drivers and its software.
 */
#ifndef ECC_CORE_PSA_DISPATCH_H
#define ECC_CORE_PSA_DISPATCH_H

#include <psa/crypto.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The location of keys that are sealed in the core's slots. */
#ifndef ECC_PSA_LOCATION
#define ECC_PSA_LOCATION ((psa_key_location_t)0x80ecc0)
#endif

static inline int ecc_psa_is_in_core(const psa_key_attributes_t *attributes) {
  return PSA_KEY_LIFETIME_GET_LOCATION(psa_get_key_lifetime(attributes)) == ECC_PSA_LOCATION;
}

psa_status_t ecc_psa_init(void);

psa_status_t ecc_psa_sign_hash(const psa_key_attributes_t *attributes, const uint8_t *key,
                               size_t key_size, psa_algorithm_t alg, const uint8_t *hash,
                               size_t hash_length, uint8_t *signature, size_t signature_size,
                               size_t *signature_length);
psa_status_t ecc_psa_verify_hash(const psa_key_attributes_t *attributes, const uint8_t *key,
                                 size_t key_size, psa_algorithm_t alg, const uint8_t *hash,
                                 size_t hash_length, const uint8_t *signature,
                                 size_t signature_length);
psa_status_t ecc_psa_key_agreement(const psa_key_attributes_t *attributes, const uint8_t *key,
                                   size_t key_size, psa_algorithm_t alg, const uint8_t *peer,
                                   size_t peer_length, uint8_t *secret, size_t secret_size,
                                   size_t *secret_length);
psa_status_t ecc_psa_export_public_key(const psa_key_attributes_t *attributes, const uint8_t *key,
                                       size_t key_size, uint8_t *data, size_t data_size,
                                       size_t *data_length);

/* These serve only keys in the core. */
psa_status_t ecc_psa_get_key_buffer_size(const psa_key_attributes_t *attributes, size_t *size);
psa_status_t ecc_psa_generate_key(const psa_key_attributes_t *attributes, uint8_t *key,
                                  size_t key_size, size_t *key_length);
psa_status_t ecc_psa_import_key(const psa_key_attributes_t *attributes, const uint8_t *data,
                                size_t data_length, uint8_t *key, size_t key_size,
                                size_t *key_length, size_t *bits);
psa_status_t ecc_psa_get_builtin_key(psa_drv_slot_number_t number, psa_key_attributes_t *attributes,
                                     uint8_t *key, size_t key_size, size_t *key_length);

/* The library is about to forget a key, so empty its slot. */
psa_status_t ecc_psa_release_key(const psa_key_attributes_t *attributes, const uint8_t *key,
                                 size_t key_size);

#ifdef __cplusplus
}
#endif

#endif
