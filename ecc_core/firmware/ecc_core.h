/* A driver for an ecc-core peripheral, in C99, with no heap and no library calls.
 *
 * Numbers are big-endian byte strings, as in SEC 1. A coordinate or a shared secret has
 * field_bytes; a key, a nonce, r or s has order_bytes. A point is x and then y.
 * X25519 and Ed25519 have functions of their own, on the byte strings of their RFCs.
 * Functions return ECC_OK or another status of ecc_core_regs.h, and write results only with ECC_OK.
 * They poll until the core is done, except those that only start it, at the end of this file.
 *
 * A result is that of the very request, or the call fails: a reset of the core, a bus that reads
 * all zeros or all ones, or another caller's command in between gives an error. Each caller keeps
 * an ecc_core of its own, and no two may be inside this driver at once: see ECC_CUSTOM_LOCK.
 */
#ifndef ECC_CORE_H
#define ECC_CORE_H

#include <stddef.h>
#include <stdint.h>

#include "ecc_core_regs.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ECC_NOT_FOUND (-1) /* No core answers, or it does not have this caller's result. */
#define ECC_TIMEOUT (-2)   /* The limit has run out on this very request, which can be finished. */
#define ECC_WRONG_CURVE (-3)
#define ECC_CUT_SHORT (-4) /* The limit has run out, and there is nothing to finish. */
#define ECC_IN_USE (-5)    /* This ecc_core has begun such a message, and not ended it. */

#define ECC_MAX_HASH_BYTES 64
#define ECC_MAX_ORDER_BYTES 129
#define ECC_SLOTS 15

/* Hooks, each of which is turned on by defining its macro for ecc_core.c. */
#ifdef ECC_CUSTOM_IO
/* In place of 32-bit loads and stores at `base` + `offset`: for a bridge, or a simulation. `base` is
 * whatever ecc_init was given. A read that fails has to give all zeros or all ones. */
uint32_t ecc_read(volatile void *base, uint32_t offset);
void ecc_write(volatile void *base, uint32_t offset, uint32_t value);
#endif
#ifdef ECC_CUSTOM_LOCK
/* Every function takes this lock as it begins and gives it up as it ends, and never takes it twice.
 * It is one lock for all cores. It is held while a function polls, and while it calls `random`. */
void ecc_lock(void);
void ecc_unlock(void);
#endif

/* What the driver remembers between calls. It holds no secret. */
typedef struct {
  uint32_t ticket;                      /* of the last command */
  unsigned awaited;                     /* the kind of result that a finish may take */
  uint32_t hashing, verifying, signing; /* the names of the open messages, or 0 */
  uint32_t hash_op, digest_bytes;       /* of the open hash, and of the awaited digest */
  uint8_t r[ECC_MAX_ORDER_BYTES];       /* what a verification has to give back */
} ecc_record;

/* Calls leave this description of a core alone, and so take it as const. They do write to its
 * `record`, so no ecc_core may be defined as const. */
typedef struct {
  volatile void *base;
  uint32_t operations; /* Bit ECC_OP_x is set if the core has that operation, for those below 32. */
  unsigned order_bits, entropy_words;
  uint32_t (*random)(void);
  size_t field_bytes, order_bytes;
  size_t hash_bytes; /* Those of a digest: 32, 48 or 64, as the curve needs; or 0 with no hash. */
  uint32_t limit;    /* The most reads of STATUS in one wait, or 0 for no limit. Set it at will. */
  unsigned form;     /* The curve's: an ECC_FORM_x. */
  size_t string_bytes; /* 32 for X25519 and Ed25519, and 0 on a Weierstrass curve. */
  unsigned field_bits;
  uint32_t curve; /* its fingerprint */
  ecc_record record;
  uint32_t more_operations; /* Bit ECC_OP_x - 32 is set if the core has that operation. */
  unsigned named_curves;    /* How many the core has by name. */
  unsigned loadable_bits;   /* The size of the largest curve that it can load, or 0. */
  uint32_t number, handle;  /* What names this curve in a command. */
  int is_binary;            /* The field is GF(2^m). */
} ecc_core;

/* A private key: its bytes and slot 0, or NULL and a slot from 1 to 15. */
typedef struct {
  const uint8_t *bytes;
  unsigned slot;
} ecc_key;

/* `random` gives secret, uniform words. Only a hardened core needs it, and gives ECC_UNSUPPORTED
 * for NULL. So does a core whose coordinates are in a normal basis, or that has no TICKET. If it is
 * given, ecc_seed and ecc_generate_key mix its words into the core's own noise. */
int ecc_init(ecc_core *core, volatile void *base, uint32_t (*random)(void));

/* ecc_init with a `limit`, which holds for this call too. A read takes two or more of the core's
 * cycles. After ECC_TIMEOUT the command goes on: finish it as below, or call any other function,
 * which drops its result. If the core is still busy then, that function gives ECC_CUT_SHORT.
 * Like any other error, that ends a message which comes in pieces: begin again at its start. */
int ecc_init_limited(ecc_core *core, volatile void *base, uint32_t (*random)(void), uint32_t limit);

/* Whether the core is for this curve: an ECC_CURVE_x, or the CURVE at the head of its Verilog. */
int ecc_check_curve(const ecc_core *core, uint32_t fingerprint);

/* A core may have several curves. ecc_init gives the first, and each of these three fills `handle`
 * with an ecc_core for another, which every function takes. `handle` may be `core` itself. After an
 * error, every call on it fails. A key in a slot serves only its own curve. */

/* The curve that the core has by name, whose fingerprint this is; or else ECC_WRONG_CURVE. */
int ecc_select_curve(ecc_core *handle, const ecc_core *core, uint32_t fingerprint);

/* y^2 = x^3 + a x + b modulo p, with a generator of order n. Each number has `bytes`, with zeros in
 * front if need be. p and n have to be prime, which neither this driver nor the core checks. */
typedef struct {
  size_t bytes;
  const uint8_t *p, *a, *b, *gx, *gy, *n;
  uint32_t cofactor;
} ecc_curve;

/* Load a curve, unless it is the one that is loaded. While that has keys the status is
 * ECC_OCCUPIED, but `force` erases them. The last curve's handles then give ECC_NO_CURVE, as all do
 * after a reset. ECC_BAD_CURVE is for a curve that is too large, or fails the core's checks. */
int ecc_load_curve(ecc_core *handle, const ecc_core *core, const ecc_curve *curve, int force);

/* The curve of a slot's key; or ECC_BAD_KEY, if it has none. */
int ecc_slot_curve(ecc_core *handle, const ecc_core *core, unsigned slot);

/* k has the larger of field_bytes and order_bytes. */
int ecc_multiply(const ecc_core *core, const uint8_t *k, const uint8_t *point, uint8_t *product);
int ecc_validate(const ecc_core *core, const uint8_t *point);
int ecc_decompress(const ecc_core *core, const uint8_t *x, int y_bit, uint8_t *point);
int ecc_public_key(const ecc_core *core, ecc_key key, uint8_t *point);
int ecc_ecdh(const ecc_core *core, ecc_key key, const uint8_t *peer, int cofactor, uint8_t *secret);

/* Here a point that is NULL is infinity. A result that is infinity gives ECC_INFINITY. */
int ecc_add(const ecc_core *core, const uint8_t *p, const uint8_t *q, uint8_t *sum);
int ecc_subtract(const ecc_core *core, const uint8_t *p, const uint8_t *q, uint8_t *difference);
int ecc_double(const ecc_core *core, const uint8_t *p, uint8_t *twice);

/* The signature is r and then s. The digest is cut as FIPS 186 says; an empty one gives
 * ECC_BAD_DATA. The nonce must be secret and uniform, or that of RFC 6979. On ECC_BAD_NONCE, take
 * another. A slot takes no nonce from its caller, and gives ECC_BAD_KEY: see ecc_sign_sealed.
 * On secp256k1, every function that signs gives the lower of s and n - s.
 * A signature is valid only if the core also gives its r back. */
int ecc_sign(const ecc_core *core, ecc_key key, const uint8_t *digest, size_t digest_bytes,
             const uint8_t *nonce, uint8_t *signature);
int ecc_verify(const ecc_core *core, const uint8_t *point, const uint8_t *digest,
               size_t digest_bytes, const uint8_t *signature);

/* ecc_verify or ecc_sign for each job, with as many under way as the core has room for. Each job
 * gets its own `status`, and the call gives ECC_OK only if all have that. With no jobs it gives
 * ECC_BAD_DATA. A slot with a NULL nonce signs as ecc_sign_sealed does, with fresh randomness.
 * After a reset, a fault or the limit, every job that has not been answered has that error. */
typedef struct {
  const uint8_t *point, *digest;
  size_t digest_bytes;
  const uint8_t *signature;
  int status;
} ecc_verify_job;
typedef struct {
  ecc_key key;
  const uint8_t *digest;
  size_t digest_bytes;
  const uint8_t *nonce;
  uint8_t *signature;
  int status;
} ecc_sign_job;
int ecc_verify_many(const ecc_core *core, ecc_verify_job *jobs, size_t count);
int ecc_sign_many(const ecc_core *core, ecc_sign_job *jobs, size_t count);

/* The public key for which this is a signature of the digest. Bit 0 of the id is the parity of R's
 * y, and the bits above say how often n was taken from its x: Ethereum's v is 27 more. If no key
 * fits, the status is ECC_BAD_SIGNATURE. Any other signature gives some key, so compare that.
 * ecc_recovery_id tries each id in turn, and gives the one that recovers this key. */
int ecc_recover(const ecc_core *core, const uint8_t *digest, size_t digest_bytes,
                const uint8_t *signature, unsigned recovery_id, uint8_t *point);
int ecc_recovery_id(const ecc_core *core, const uint8_t *point, const uint8_t *digest,
                    size_t digest_bytes, const uint8_t *signature, unsigned *recovery_id);

/* From strict DER, as OpenSSL writes it, to r and then s. The two may not overlap. Any other
 * spelling gives ECC_BAD_SIGNATURE, as does a number that is negative or over order_bytes long. */
int ecc_signature_from_der(const ecc_core *core, const uint8_t *der, size_t der_bytes,
                           uint8_t *signature);

/* Read a DER signature from the start of a field whose other bytes are all 0 or all 0xff. */
int ecc_signature_from_padded_der(const ecc_core *core, const uint8_t *field, size_t field_bytes,
                                  uint8_t *signature);

/* From r and then s to DER. `der_bytes` says how many there is room for, and gets how many were
 * written. With too little room, which ECC_MAX_DER_BYTES never is, the status is ECC_BAD_DATA. */
#define ECC_MAX_DER_BYTES(order_bytes) (2 * (order_bytes) + 12)
int ecc_signature_to_der(const ecc_core *core, const uint8_t *signature, uint8_t *der,
                         size_t *der_bytes);

/* Between a point and SEC 1's octet string: 4, x and y; or `compressed`, 2 or 3 and then x.
 * `size` is as for ecc_signature_to_der. Only a point on a prime curve can be compressed here.
 * To read a compressed one takes the operation decompress. Any other string gives ECC_BAD_DATA,
 * infinity's too. That x and y are a point is checked by whichever function is given them. */
int ecc_point_to_sec1(const ecc_core *core, const uint8_t *point, int compressed, uint8_t *octets,
                      size_t *size);
int ecc_point_from_sec1(const ecc_core *core, const uint8_t *octets, size_t size, uint8_t *point);

/* Between a point and the data that it holds: field_bytes, with five bits fewer than the field. */
int ecc_embed(const ecc_core *core, const uint8_t *data, uint8_t *point);
int ecc_extract(const ecc_core *core, const uint8_t *point, uint8_t *data);

/* ElGamal on a point, which nothing authenticates. The ciphertext is `ephemeral`, which is the
 * nonce's ecc_public_key, and `masked`. The nonce must be secret, uniform and used once.
 * On ECC_BAD_NONCE or ECC_INFINITY, take another. */
int ecc_encrypt(const ecc_core *core, const uint8_t *nonce, const uint8_t *peer,
                const uint8_t *message, uint8_t *masked);
int ecc_decrypt(const ecc_core *core, ecc_key key, const uint8_t *ephemeral, const uint8_t *masked,
                uint8_t *message);

/* Every function that puts a key in a slot gives ECC_OCCUPIED if the slot has one already, unless
 * it is given `slot | ECC_REPLACE`. A key that is refused leaves the old one in place. */
#define ECC_REPLACE 0x100u

/* With `signing` the key is sealed, so a core that was generated without `--operations sealed`
 * gives ECC_UNSUPPORTED. */
int ecc_load_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing);
int ecc_erase_slot(const ecc_core *core, unsigned slot);
int ecc_clear(const ecc_core *core); /* every slot, and all working memory */

/* uses[n] becomes the ECC_USE_x of slot n. There is no slot 0, so uses[0] is ECC_USE_EMPTY. */
int ecc_list_slots(const ecc_core *core, uint8_t uses[1 + ECC_SLOTS]);

/* Which function can sign with a slot: none, ecc_sign_sealed or ecc_ed25519_sign. */
typedef enum { ECC_SIGNS_NOT = 0, ECC_SIGNS_SEALED = 2, ECC_SIGNS_ED25519 = 3 } ecc_signer;
int ecc_can_sign(const ecc_core *core, unsigned slot, ecc_signer *signer);

/* The SHA-2 of hash_bytes, of a message of any length. The core holds one message at a time.
 * Between its start and its finish, a reset, ecc_clear, a function for Ed25519, or one that seeds,
 * makes a key, signs with a sealed one or begins another message drops it. The later calls then
 * give ECC_BAD_DATA. Nothing tells two callers of one ecc_core apart, so until a finish or an error
 * has ended its message, a second start gives ECC_IN_USE, and spoils that message. */
int ecc_hash(const ecc_core *core, const uint8_t *message, size_t size, uint8_t *digest);
int ecc_hash_start(const ecc_core *core);
int ecc_hash_update(const ecc_core *core, const uint8_t *piece, size_t size);
int ecc_hash_finish(const ecc_core *core, uint8_t *digest);

/* ecc_hash and ecc_hash_start by the SHA-2 whose digest has 32, 48 or 64 bytes. A core has one that
 * is not its curve's only with the operation of that name. */
int ecc_sha2(const ecc_core *core, size_t digest_bytes, const uint8_t *message, size_t size,
             uint8_t *digest);
int ecc_sha2_start(const ecc_core *core, size_t digest_bytes);

/* Give up the messages of ecc_hash_start and ecc_ed25519_verify_start, with no result. */
void ecc_abandon(const ecc_core *core);

/* Reseed the core's generator from its noise source. No other function needs this first.
 * Whatever draws on that source gives ECC_NO_ENTROPY if it is silent or fails a health test. */
int ecc_seed(const ecc_core *core);

/* Each puts a sealed key in a slot, for signing or else for agreement, and never for both.
 * `point` gets its public key, as it does from ecc_public_key at any later time.
 * A label has at most hash_bytes. To derive the key that the slot holds already is no error. With
 * a root secret of all zeros or all ones, deriving gives ECC_BAD_KEY. */
int ecc_seal_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing);
int ecc_generate_key(const ecc_core *core, unsigned slot, int signing, uint8_t *point);
int ecc_derive_key(const ecc_core *core, unsigned slot, const uint8_t *label, size_t label_bytes,
                   int signing, uint8_t *point);

/* As ecc_sign, but the core makes the nonce, with fresh randomness unless `deterministic`. Without
 * that randomness the signature is RFC 6979's, if the digest is by the core's own hash. */
int ecc_sign_sealed(const ecc_core *core, unsigned slot, const uint8_t *digest, size_t digest_bytes,
                    int deterministic, uint8_t *signature);

/* X25519 and Ed25519. A key or a secret has string_bytes, and a signature twice as many.
 * These give ECC_WRONG_CURVE on a core for another form of curve. So do the functions above that
 * take or give a key or a signature, on a core for one of these two.
 * A slot for signing holds an Ed25519 key, and any other an X25519 key. The other scheme's
 * functions give ECC_BAD_KEY for it. */

/* A core for Ed25519 that has ecdh has these too. A secret of all zeros gives ECC_INFINITY. */
int ecc_x25519_public_key(const ecc_core *core, ecc_key key, uint8_t *public_key);
int ecc_x25519(const ecc_core *core, ecc_key key, const uint8_t *peer, uint8_t *secret);

/* The key may be sealed. A public key that encodes no point gives ECC_NOT_ON_CURVE, and one of
 * small order ECC_WRONG_ORDER. A signature is valid only if the core also gives its R back. */
int ecc_ed25519_public_key(const ecc_core *core, ecc_key key, uint8_t *public_key);
int ecc_ed25519_sign(const ecc_core *core, ecc_key key, const uint8_t *message, size_t size,
                     uint8_t *signature);
int ecc_ed25519_verify(const ecc_core *core, const uint8_t *public_key, const uint8_t *message,
                       size_t size, const uint8_t *signature);

/* Verify a message in pieces, by the rules of ecc_hash_start. Another function with a key may drop
 * it too. After any error, start again. Only the finish gives a verdict. */
int ecc_ed25519_verify_start(const ecc_core *core, const uint8_t *public_key,
                             const uint8_t *signature);
int ecc_ed25519_verify_update(const ecc_core *core, const uint8_t *piece, size_t size);
int ecc_ed25519_verify_finish(const ecc_core *core);

/* Signing reads the message twice: start, update, rewind, update again, and finish. The pieces may
 * be cut differently. If the two readings differ, the finish gives ECC_BAD_DATA. */
typedef struct {
  uint32_t op, name; /* The members are the driver's own, and hold no secret. */
  uint8_t commitment[ECC_MAX_HASH_BYTES / 2];
} ecc_signing;
int ecc_ed25519_sign_start(const ecc_core *core, ecc_signing *signing, ecc_key key);
int ecc_ed25519_sign_update(const ecc_core *core, const ecc_signing *signing, const uint8_t *piece,
                            size_t size);
int ecc_ed25519_sign_rewind(const ecc_core *core, ecc_signing *signing);
int ecc_ed25519_sign_finish(const ecc_core *core, const ecc_signing *signing, uint8_t *signature);

/* As ecc_load_key and the three for sealed keys: for Ed25519 with `signing`, and otherwise for
 * X25519. A key of all zeros gives ECC_BAD_KEY. */
int ecc_25519_load_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing);
int ecc_25519_seal_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing);
int ecc_25519_generate_key(const ecc_core *core, unsigned slot, int signing, uint8_t *public_key);
int ecc_25519_derive_key(const ecc_core *core, unsigned slot, const uint8_t *label,
                         size_t label_bytes, int signing, uint8_t *public_key);

/* BIP 340, on secp256k1. A key, a public key and `aux` have order_bytes, and a signature twice as
 * many. `aux` should be fresh and random; NULL takes it from `random`, or without that is zeros.
 * Signing reads the message twice, and gives ECC_BAD_DATA if it has changed meanwhile. A public key
 * that is no point's x gives ECC_NOT_ON_CURVE. A signature is valid only if the core also gives its
 * r back; after ECC_TIMEOUT, ecc_finish gives that verdict. A slot serves these only with a key
 * that one of the last three has put there. */
int ecc_bip340_public_key(const ecc_core *core, ecc_key key, uint8_t *public_key);
int ecc_bip340_sign(const ecc_core *core, ecc_key key, const uint8_t *message, size_t size,
                    const uint8_t *aux, uint8_t *signature);
int ecc_bip340_verify(const ecc_core *core, const uint8_t *public_key, const uint8_t *message,
                      size_t size, const uint8_t *signature);
int ecc_bip340_seal_key(const ecc_core *core, unsigned slot, const uint8_t *key);
int ecc_bip340_generate_key(const ecc_core *core, unsigned slot, uint8_t *public_key);
int ecc_bip340_derive_key(const ecc_core *core, unsigned slot, const uint8_t *label,
                          size_t label_bytes, uint8_t *public_key);

/* Each long operation in two halves, for use with the interrupt. ECC_OK from a start says only
 * that the core has the operands, whose memory is then free. The verdict comes from the finish
 * that is named above it, which waits if it has to, and lowers `irq`. Another finish, or one with
 * nothing to finish, gives ECC_NOT_FOUND. Any other operation in between drops the result, even if
 * it fails. */
int ecc_is_done(const ecc_core *core); /* 1 if the finish has a result or an error at once, or 0 */
void ecc_set_interrupt(const ecc_core *core, int enabled); /* whether `irq` shows a result */

/* This also ends an operation of another kind: it drops the result, and gives ECC_NOT_FOUND. */
int ecc_finish(const ecc_core *core);
int ecc_start_validate(const ecc_core *core, const uint8_t *point);
int ecc_start_verify(const ecc_core *core, const uint8_t *point, const uint8_t *digest,
                     size_t digest_bytes, const uint8_t *signature);
int ecc_start_ed25519_verdict(const ecc_core *core); /* in place of ecc_ed25519_verify_finish */

int ecc_finish_x25519(const ecc_core *core, uint8_t *secret);
int ecc_start_x25519(const ecc_core *core, ecc_key key, const uint8_t *peer);

int ecc_finish_coordinate(const ecc_core *core, uint8_t *x);
int ecc_start_ecdh(const ecc_core *core, ecc_key key, const uint8_t *peer, int cofactor);
int ecc_start_extract(const ecc_core *core, const uint8_t *point);

int ecc_finish_point(const ecc_core *core, uint8_t *point);
int ecc_start_multiply(const ecc_core *core, const uint8_t *k, const uint8_t *point);
int ecc_start_add(const ecc_core *core, const uint8_t *p, const uint8_t *q);
int ecc_start_subtract(const ecc_core *core, const uint8_t *p, const uint8_t *q);
int ecc_start_double(const ecc_core *core, const uint8_t *p);
int ecc_start_decompress(const ecc_core *core, const uint8_t *x, int y_bit);
int ecc_start_public_key(const ecc_core *core, ecc_key key);
int ecc_start_recover(const ecc_core *core, const uint8_t *digest, size_t digest_bytes,
                      const uint8_t *signature, unsigned recovery_id);
int ecc_start_embed(const ecc_core *core, const uint8_t *data);
int ecc_start_encrypt(const ecc_core *core, const uint8_t *nonce, const uint8_t *peer,
                      const uint8_t *message);
int ecc_start_decrypt(const ecc_core *core, ecc_key key, const uint8_t *ephemeral,
                      const uint8_t *masked);
int ecc_start_generate_key(const ecc_core *core, unsigned slot, int signing);
int ecc_start_derive_key(const ecc_core *core, unsigned slot, const uint8_t *label,
                         size_t label_bytes, int signing);

int ecc_finish_signature(const ecc_core *core, uint8_t *signature);
int ecc_start_sign(const ecc_core *core, ecc_key key, const uint8_t *digest, size_t digest_bytes,
                   const uint8_t *nonce);
/* Unlike ecc_sign_sealed, it does not seed: on ECC_NO_ENTROPY, call ecc_seed and start again. */
int ecc_start_sign_sealed(const ecc_core *core, unsigned slot, const uint8_t *digest,
                          size_t digest_bytes, int deterministic);

#ifdef __cplusplus
}
#endif

#endif
