/* A driver for an ecc-core peripheral, in C99, with no heap and no library calls.
 *
 * Numbers are big-endian byte strings, as in SEC 1. A coordinate or a shared secret has
 * field_bytes; a key, a nonce, r or s has order_bytes. A point is x and then y.
 * Functions return ECC_OK or another status of ecc_core_regs.h, and write results only with ECC_OK.
 * They poll until the core is done, and must not be called for one core from two threads at once.
 */
#ifndef ECC_CORE_H
#define ECC_CORE_H

#include <stddef.h>
#include <stdint.h>

#include "ecc_core_regs.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ECC_NOT_FOUND (-1) /* No core that this driver can use answers at that address. */

typedef struct {
  volatile void *base;
  uint32_t operations; /* Bit ECC_OP_x is set if the core has that operation. */
  unsigned order_bits, entropy_words;
  uint32_t (*random)(void);
  size_t field_bytes, order_bytes;
} ecc_core;

/* A private key: its bytes and slot 0, or NULL and a slot from 1 to 15. */
typedef struct {
  const uint8_t *bytes;
  unsigned slot;
} ecc_key;

/* `random` gives secret, uniform words. Only a hardened core needs it, and gives ECC_UNSUPPORTED
 * for NULL. So does a core whose coordinates are in a normal basis. */
int ecc_init(ecc_core *core, volatile void *base, uint32_t (*random)(void));

/* k has the larger of field_bytes and order_bytes. */
int ecc_multiply(const ecc_core *core, const uint8_t *k, const uint8_t *point, uint8_t *product);
int ecc_validate(const ecc_core *core, const uint8_t *point);
int ecc_decompress(const ecc_core *core, const uint8_t *x, int y_bit, uint8_t *point);
int ecc_public_key(const ecc_core *core, ecc_key key, uint8_t *point);
int ecc_ecdh(const ecc_core *core, ecc_key key, const uint8_t *peer, int cofactor, uint8_t *secret);

/* The signature is r and then s. The digest has any length, and is cut as FIPS 186 says.
 * The nonce must be secret and uniform, or that of RFC 6979. On ECC_BAD_NONCE, take another. */
int ecc_sign(const ecc_core *core, ecc_key key, const uint8_t *digest, size_t digest_bytes,
             const uint8_t *nonce, uint8_t *signature);
int ecc_verify(const ecc_core *core, const uint8_t *point, const uint8_t *digest,
               size_t digest_bytes, const uint8_t *signature);

/* With `signing`, whoever can ask for a signature can work the key out. */
int ecc_load_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing);
int ecc_clear(const ecc_core *core);

#ifdef __cplusplus
}
#endif

#endif
