/* PSA Crypto on an ecc-core, for Mbed TLS 3.6: what an application has to know.
 *
 * Ordinary keys need nothing. The core serves ECDSA, ECDH, X25519 and public keys on the curves that
 * it has by name, and leaves the rest to software. A core that fails gives an error, and no fall-back.
 *
 * A key with the lifetime ECC_PSA_LIFETIME is sealed in a slot, and cannot be exported or copied.
 * Its algorithm gives it one use: ECDSA, or else ECDH. It lasts until it is destroyed or the core is
 * reset, after which it gives PSA_ERROR_INVALID_HANDLE.
 *
 * With MBEDTLS_THREADING_C, define ECC_CUSTOM_LOCK for ecc_core.c.
 */
#ifndef ECC_CORE_PSA_H
#define ECC_CORE_PSA_H

#include "ecc_core.h"
#include "ecc_core_psa_dispatch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The slots from this one up are the driver's, and psa_crypto_init erases them. */
#ifndef ECC_PSA_FIRST_SLOT
#define ECC_PSA_FIRST_SLOT 1
#endif

#define ECC_PSA_LIFETIME \
  PSA_KEY_LIFETIME_FROM_PERSISTENCE_AND_LOCATION(PSA_KEY_PERSISTENCE_VOLATILE, ECC_PSA_LOCATION)

/* You define this: call ecc_init or ecc_init_limited, and return its status. psa_crypto_init calls
 * it, and fails if it does. */
int ecc_psa_platform_init(ecc_core *core);

#ifdef MBEDTLS_PSA_CRYPTO_BUILTIN_KEYS
/* A key that the core derives from its root secret whenever it is needed, so it outlives a reset. */
typedef struct {
  psa_ecc_family_t family;
  size_t bits;
  psa_algorithm_t algorithm; /* its policy, which also decides its use */
  const char *label;
} ecc_psa_derived_key;

#define ECC_PSA_DERIVED_KEY_ID(number) (MBEDTLS_PSA_KEY_ID_BUILTIN_MIN + (psa_key_id_t)(number))

/* You define this too: the key of ECC_PSA_DERIVED_KEY_ID(number), or NULL if there is none. The
 * driver has a weak mbedtls_psa_platform_get_builtin_key, which maps ids to those numbers. */
const ecc_psa_derived_key *ecc_psa_platform_derived_key(psa_drv_slot_number_t number);
#endif

#ifdef __cplusplus
}
#endif

#endif
