#include "ecc_core_psa.h"

#include <mbedtls/hmac_drbg.h>
#include <mbedtls/platform_util.h>
#include <mbedtls/psa_util.h>
#include <mbedtls/threading.h>
#include <string.h>

#define MOST_BYTES 66    /* of a number on any of these curves */
#define MOST_NONCES 128  /* Of as many candidates, all are refused only if the generator is broken. */

typedef struct {
  psa_ecc_family_t family;
  size_t bits;
  uint32_t fingerprint;
  const uint8_t *order;
} known_curve;

#include "ecc_core_psa_curves.h"

/* Each key in the core has a number that no other has had, and `holders` has it for its slot. */
typedef uint64_t key_serial;
#define ABANDONED UINT64_MAX /* for a key that was destroyed while the core did not answer */
static key_serial holders[1 + ECC_SLOTS], newest_serial;

/* What the library keeps for such a key. The public key shows whether a reset has taken it. */
typedef struct {
  uint8_t serial[sizeof(key_serial)], public_key[2 * MOST_BYTES];
} held_key;

#ifdef MBEDTLS_THREADING_C /* No task may fill a slot between another's check of it and its use. */
static mbedtls_threading_mutex_t slots_mutex;
#define LOCK_SLOTS() (mbedtls_mutex_lock(&slots_mutex) ? PSA_ERROR_SERVICE_FAILURE : PSA_SUCCESS)
#define UNLOCK_SLOTS() (void)mbedtls_mutex_unlock(&slots_mutex)
#else
#define LOCK_SLOTS() PSA_SUCCESS
#define UNLOCK_SLOTS() (void)0
#endif

/* A key, with a handle for its curve. Each call has its own, so that tasks share none. */
typedef struct {
  ecc_core core;
  const known_curve *curve;
  size_t bytes;
  int is_x25519;
  ecc_key key;
  const held_key *held; /* for a key in the core */
} job;

static ecc_core first_curve;

/* Keys from before a restart of the firmware have no handle, and so are erased. */
psa_status_t ecc_psa_init(void) {
#ifdef MBEDTLS_THREADING_C
  static int has_mutex;
  if (!has_mutex) mbedtls_mutex_init(&slots_mutex);
  has_mutex = 1;
#endif
  if (ecc_psa_platform_init(&first_curve)) return PSA_ERROR_HARDWARE_FAILURE;
  for (unsigned slot = ECC_PSA_FIRST_SLOT; slot <= ECC_SLOTS; slot++) {
    int status = ecc_erase_slot(&first_curve, slot);
    if (status && status != ECC_UNSUPPORTED) return PSA_ERROR_HARDWARE_FAILURE;
    holders[slot] = 0;
  }
  return PSA_SUCCESS;
}

static psa_status_t from_status(int status) {
  switch (status) {
    case ECC_OK: return PSA_SUCCESS;
    case ECC_UNSUPPORTED:
    case ECC_WRONG_CURVE: return PSA_ERROR_NOT_SUPPORTED;
    case ECC_BAD_SIGNATURE: return PSA_ERROR_INVALID_SIGNATURE;
    case ECC_INFINITY:
    case ECC_NOT_ON_CURVE:
    case ECC_WRONG_ORDER:
    case ECC_TOO_WIDE:
    case ECC_BAD_DATA:
    case ECC_BAD_KEY: return PSA_ERROR_INVALID_ARGUMENT;
    case ECC_NO_ENTROPY: return PSA_ERROR_INSUFFICIENT_ENTROPY;
    case ECC_OCCUPIED: return PSA_ERROR_INSUFFICIENT_STORAGE;
    case ECC_FAULT: return PSA_ERROR_CORRUPTION_DETECTED;
    default: return PSA_ERROR_HARDWARE_FAILURE;
  }
}

/* ---- Keys ---- */

/* Turn to a key's curve, which has so many bits; or if that is 0, so many bytes. */
static psa_status_t find_curve(job *j, psa_key_type_t type, size_t bits, size_t bytes) {
  if (!PSA_KEY_TYPE_IS_ECC(type)) return PSA_ERROR_NOT_SUPPORTED;
  int status = ECC_WRONG_CURVE;
  for (size_t i = 0; status == ECC_WRONG_CURVE && i < sizeof curves / sizeof *curves; i++) {
    j->curve = &curves[i];
    j->bytes = PSA_BITS_TO_BYTES(j->curve->bits);
    j->is_x25519 = j->curve->family == PSA_ECC_FAMILY_MONTGOMERY;
    if (j->curve->family == PSA_KEY_TYPE_ECC_GET_FAMILY(type) &&
        (bits ? bits == j->curve->bits : bytes == j->bytes))
      status = ecc_select_curve(&j->core, &first_curve, j->curve->fingerprint);
  }
  return from_status(status);
}

static size_t public_bytes(const job *j) { return j->is_x25519 ? j->bytes : 2 * j->bytes; }

static int public_key_of(const job *j, uint8_t *public_key) {
  return (j->is_x25519 ? ecc_x25519_public_key : ecc_public_key)(&j->core, j->key, public_key);
}

static key_serial serial_of(const held_key *held) {
  key_serial serial;
  memcpy(&serial, held->serial, sizeof serial);
  return serial;
}

/* Give the job the slot of its key in the core, if that is still there. */
static psa_status_t find_slot(job *j) {
  uint8_t found[2 * MOST_BYTES];
  unsigned slot = ECC_SLOTS;
  while (slot && holders[slot] != serial_of(j->held)) slot--;
  if (!slot) return PSA_ERROR_INVALID_HANDLE;
  j->key = (ecc_key){NULL, slot};
  int status = public_key_of(j, found);
  if (status && status != ECC_BAD_KEY && status != ECC_INFINITY) return from_status(status);
  if (!status && !memcmp(found, j->held->public_key, public_bytes(j))) return PSA_SUCCESS;
  holders[slot] = 0;
  return PSA_ERROR_INVALID_HANDLE;
}

/* Where a new key comes from: a label, or else the caller's bytes, or else the core's generator. */
typedef struct {
  int signs;
  const char *label;
  const uint8_t *bytes;
} key_source;

static int make_key(const job *j, unsigned slot, key_source source, uint8_t *public_key) {
  if (source.label)
    return (j->is_x25519 ? ecc_25519_derive_key : ecc_derive_key)(
        &j->core, slot, (const uint8_t *)source.label, strlen(source.label), source.signs, public_key);
  if (source.bytes)
    return (j->is_x25519 ? ecc_25519_seal_key : ecc_seal_key)(&j->core, slot, source.bytes, source.signs);
  return (j->is_x25519 ? ecc_25519_generate_key : ecc_generate_key)(&j->core, slot, source.signs, public_key);
}

/* A slot that has a key refuses another, so each is tried in turn. */
static int fill_slot(job *j, key_source source, key_serial serial, uint8_t *public_key) {
  int status = ECC_OCCUPIED;
  unsigned slot = ECC_PSA_FIRST_SLOT - 1;
  while (status == ECC_OCCUPIED && ++slot <= ECC_SLOTS)
    status = make_key(j, slot | (holders[slot] == ABANDONED ? ECC_REPLACE : 0), source, public_key);
  if (status == ECC_OCCUPIED) return status;
  j->key = (ecc_key){NULL, slot};
  if (!status && source.bytes && (status = public_key_of(j, public_key))) holders[slot] = ABANDONED;
  if (!status) holders[slot] = serial;
  return status;
}

#ifdef MBEDTLS_PSA_CRYPTO_BUILTIN_KEYS
static key_source source_of(const ecc_psa_derived_key *derived) {
  return (key_source){PSA_ALG_IS_ECDSA(derived->algorithm), derived->label, NULL};
}

/* Derive again a key that a reset has taken. Any other is gone for good. */
static psa_status_t restore(job *j, const psa_key_attributes_t *attributes) {
  psa_key_lifetime_t lifetime;
  psa_drv_slot_number_t number;
  uint8_t ignored[2 * MOST_BYTES];
  if (PSA_KEY_LIFETIME_IS_VOLATILE(psa_get_key_lifetime(attributes)) ||
      mbedtls_psa_platform_get_builtin_key(psa_get_key_id(attributes), &lifetime, &number))
    return PSA_ERROR_INVALID_HANDLE;
  int status = fill_slot(j, source_of(ecc_psa_platform_derived_key(number)), serial_of(j->held), ignored);
  return status ? from_status(status) : find_slot(j);
}
#else
#define restore(j, attributes) ((void)(attributes), PSA_ERROR_INVALID_HANDLE)
#endif

static psa_status_t open_key(job *j, const psa_key_attributes_t *attributes, const uint8_t *key,
                             size_t size) {
  psa_key_type_t type = psa_get_key_type(attributes);
  psa_key_location_t location = PSA_KEY_LIFETIME_GET_LOCATION(psa_get_key_lifetime(attributes));
  int is_held = location == ECC_PSA_LOCATION;
  if (!is_held && location != PSA_KEY_LOCATION_LOCAL_STORAGE) return PSA_ERROR_NOT_SUPPORTED;
  psa_status_t status = find_curve(j, type, psa_get_key_bits(attributes), 0);
  if (status) return status;
  size_t public_size = public_bytes(j) + !j->is_x25519;
  if (size != (is_held ? sizeof(held_key) : PSA_KEY_TYPE_IS_KEY_PAIR(type) ? j->bytes : public_size))
    return is_held ? PSA_ERROR_CORRUPTION_DETECTED : PSA_ERROR_NOT_SUPPORTED;
  j->held = is_held ? (const held_key *)key : NULL;
  j->key = (ecc_key){is_held ? NULL : key, 0};
  return PSA_SUCCESS;
}

/* `open_key`, for a use of the private key. */
static psa_status_t open_private_key(job *j, const psa_key_attributes_t *attributes,
                                     const uint8_t *key, size_t size) {
  if (!PSA_KEY_TYPE_IS_KEY_PAIR(psa_get_key_type(attributes))) return PSA_ERROR_NOT_SUPPORTED;
  return open_key(j, attributes, key, size);
}

/* Before a use of a key in the core, which `end_use` follows if this succeeds. */
static psa_status_t begin_use(job *j, const psa_key_attributes_t *attributes) {
  if (!j->held) return PSA_SUCCESS;
  psa_status_t status = LOCK_SLOTS();
  if (status) return status;
  if ((status = find_slot(j)) == PSA_ERROR_INVALID_HANDLE) status = restore(j, attributes);
  if (status) UNLOCK_SLOTS();
  return status;
}

static psa_status_t end_use(const job *j, int status) {
  if (j->held) UNLOCK_SLOTS();
  return from_status(status);
}

/* The public key of an open key of any kind, without SEC 1's prefix. */
static psa_status_t public_part(const job *j, const psa_key_attributes_t *attributes,
                                const uint8_t *key, uint8_t *public_key) {
  if (j->held)
    memcpy(public_key, j->held->public_key, public_bytes(j));
  else if (PSA_KEY_TYPE_IS_PUBLIC_KEY(psa_get_key_type(attributes)))
    memcpy(public_key, key + !j->is_x25519, public_bytes(j));
  else
    return from_status(public_key_of(j, public_key));
  return PSA_SUCCESS;
}

psa_status_t ecc_psa_export_public_key(const psa_key_attributes_t *attributes, const uint8_t *key,
                                       size_t key_size, uint8_t *data, size_t data_size,
                                       size_t *data_length) {
  job j;
  psa_status_t status = open_private_key(&j, attributes, key, key_size);
  if (status) return status;
  size_t prefix = !j.is_x25519;
  if (data_size < prefix + public_bytes(&j)) return PSA_ERROR_BUFFER_TOO_SMALL;
  if ((status = public_part(&j, attributes, key, data + prefix))) return status;
  if (prefix) data[0] = 4;
  *data_length = prefix + public_bytes(&j);
  return PSA_SUCCESS;
}

/* ---- Keys in the core ---- */

psa_status_t ecc_psa_get_key_buffer_size(const psa_key_attributes_t *attributes, size_t *size) {
  if (!ecc_psa_is_in_core(attributes)) return PSA_ERROR_NOT_SUPPORTED;
  *size = sizeof(held_key);
  return PSA_SUCCESS;
}

/* A slot does not outlive a reset, and its key has one use. */
static psa_status_t open_new_key(job *j, const psa_key_attributes_t *attributes, size_t bytes,
                                 size_t room, int *signs) {
  psa_algorithm_t alg = psa_get_key_algorithm(attributes);
  psa_algorithm_t other = psa_get_key_enrollment_algorithm(attributes);
  psa_key_type_t type = psa_get_key_type(attributes);
  *signs = PSA_ALG_IS_ECDSA(alg);
  if (psa_get_key_lifetime(attributes) != ECC_PSA_LIFETIME || !PSA_KEY_TYPE_IS_KEY_PAIR(type) ||
      !(*signs || PSA_ALG_IS_ECDH(alg)) || (other && PSA_ALG_IS_ECDSA(other) != *signs))
    return PSA_ERROR_NOT_SUPPORTED;
  if (room < sizeof(held_key)) return PSA_ERROR_BUFFER_TOO_SMALL;
  psa_status_t status = find_curve(j, type, psa_get_key_bits(attributes), bytes);
  return !status && *signs && j->is_x25519 ? PSA_ERROR_NOT_SUPPORTED : status;
}

static psa_status_t keep(job *j, key_source source, uint8_t *key, size_t *key_length) {
  held_key *held = (held_key *)key;
  psa_status_t refusal = LOCK_SLOTS();
  if (refusal) return refusal;
  key_serial serial = ++newest_serial;
  memcpy(held->serial, &serial, sizeof serial);
  *key_length = sizeof *held;
  int status = fill_slot(j, source, serial, held->public_key);
  UNLOCK_SLOTS();
  if (source.label && status == ECC_BAD_KEY) return PSA_ERROR_BAD_STATE; /* The core has no root secret. */
  return from_status(status);
}

psa_status_t ecc_psa_generate_key(const psa_key_attributes_t *attributes, uint8_t *key,
                                  size_t key_size, size_t *key_length) {
  job j;
  key_source source = {0, NULL, NULL};
  psa_status_t status = open_new_key(&j, attributes, 0, key_size, &source.signs);
  return status ? status : keep(&j, source, key, key_length);
}

psa_status_t ecc_psa_import_key(const psa_key_attributes_t *attributes, const uint8_t *data,
                                size_t data_length, uint8_t *key, size_t key_size,
                                size_t *key_length, size_t *bits) {
  job j;
  key_source source = {0, NULL, data};
  psa_status_t status = open_new_key(&j, attributes, data_length, key_size, &source.signs);
  if (status) return status;
  if (data_length != j.bytes) return PSA_ERROR_INVALID_ARGUMENT;
  *bits = j.curve->bits;
  return keep(&j, source, key, key_length);
}

psa_status_t ecc_psa_release_key(const psa_key_attributes_t *attributes, const uint8_t *key,
                                 size_t key_size) {
  if (!ecc_psa_is_in_core(attributes) || key_size != sizeof(held_key)) return PSA_SUCCESS;
  key_serial serial = serial_of((const held_key *)key);
  psa_status_t status = LOCK_SLOTS();
  if (status) return status;
  for (unsigned slot = ECC_PSA_FIRST_SLOT; serial && slot <= ECC_SLOTS; slot++) {
    if (holders[slot] != serial) continue; /* After a reset, another key may have its slot. */
    status = from_status(ecc_erase_slot(&first_curve, slot));
    holders[slot] = status ? ABANDONED : 0;
  }
  UNLOCK_SLOTS();
  return status;
}

#ifdef MBEDTLS_PSA_CRYPTO_BUILTIN_KEYS
__attribute__((weak)) psa_status_t mbedtls_psa_platform_get_builtin_key(
    mbedtls_svc_key_id_t id, psa_key_lifetime_t *lifetime, psa_drv_slot_number_t *number) {
  *number = MBEDTLS_SVC_KEY_ID_GET_KEY_ID(id) - MBEDTLS_PSA_KEY_ID_BUILTIN_MIN;
  *lifetime = PSA_KEY_LIFETIME_FROM_PERSISTENCE_AND_LOCATION(PSA_KEY_PERSISTENCE_READ_ONLY,
                                                             ECC_PSA_LOCATION);
  return ecc_psa_platform_derived_key(*number) ? PSA_SUCCESS : PSA_ERROR_DOES_NOT_EXIST;
}
#endif

psa_status_t ecc_psa_get_builtin_key(psa_drv_slot_number_t number, psa_key_attributes_t *attributes,
                                     uint8_t *key, size_t key_size, size_t *key_length) {
  if (!ecc_psa_is_in_core(attributes)) return PSA_ERROR_NOT_SUPPORTED;
#ifdef MBEDTLS_PSA_CRYPTO_BUILTIN_KEYS
  const ecc_psa_derived_key *derived = ecc_psa_platform_derived_key(number);
  if (!derived) return PSA_ERROR_DOES_NOT_EXIST;
  int signs = PSA_ALG_IS_ECDSA(derived->algorithm);
  psa_set_key_type(attributes, PSA_KEY_TYPE_ECC_KEY_PAIR(derived->family));
  psa_set_key_bits(attributes, derived->bits);
  psa_set_key_algorithm(attributes, derived->algorithm);
  psa_set_key_usage_flags(attributes, signs ? PSA_KEY_USAGE_SIGN_HASH | PSA_KEY_USAGE_VERIFY_HASH
                                            : PSA_KEY_USAGE_DERIVE);
  if (key_size < sizeof(held_key)) return PSA_ERROR_BUFFER_TOO_SMALL;
  job j;
  psa_status_t refusal = find_curve(&j, psa_get_key_type(attributes), derived->bits, 0);
  if (refusal || (signs && j.is_x25519)) return refusal ? refusal : PSA_ERROR_NOT_SUPPORTED;
  return keep(&j, source_of(derived), key, key_length);
#else
  (void)number, (void)key, (void)key_size, (void)key_length;
  return PSA_ERROR_DOES_NOT_EXIST;
#endif
}

/* ---- ECDSA and ECDH ---- */

/* Keep the leftmost bits of these bytes, as many as the order has. */
static void drop_spare_bits(const job *j, uint8_t *number) {
  unsigned spare = (unsigned)(8 * j->bytes - j->curve->bits);
  for (size_t i = j->bytes; i--;)
    number[i] = (uint8_t)(((i ? number[i - 1] : 0) << 8 | number[i]) >> spare);
}

#ifdef MBEDTLS_HMAC_DRBG_C
/* RFC 6979, section 3.2: the seed is the key, and then the digest modulo the order. */
static psa_status_t seed_nonces(mbedtls_hmac_drbg_context *nonces, const job *j, psa_algorithm_t alg,
                                const uint8_t *hash, size_t hash_length) {
  uint8_t seed[2 * MOST_BYTES] = {0}, *digest = seed + j->bytes;
  const mbedtls_md_info_t *md =
      mbedtls_md_info_from_type(mbedtls_md_type_from_psa_alg(PSA_ALG_SIGN_GET_HASH(alg)));
  if (!md) return PSA_ERROR_NOT_SUPPORTED;
  size_t used = hash_length < j->bytes ? hash_length : j->bytes;
  memcpy(seed, j->key.bytes, j->bytes);
  memcpy(digest + j->bytes - used, hash, used);
  if (used == j->bytes) drop_spare_bits(j, digest);
  int borrow = 0, is_reduced = memcmp(digest, j->curve->order, j->bytes) < 0;
  for (size_t i = j->bytes; !is_reduced && i--;) {
    int difference = digest[i] - j->curve->order[i] - borrow;
    digest[i] = (uint8_t)difference;
    borrow = difference < 0;
  }
  int error = mbedtls_hmac_drbg_seed_buf(nonces, md, seed, 2 * j->bytes);
  mbedtls_platform_zeroize(seed, sizeof seed);
  return error ? PSA_ERROR_GENERIC_ERROR : PSA_SUCCESS;
}
#endif

/* The core refuses a nonce that is out of range, and the next is then drawn. */
static psa_status_t sign_with_nonces(const job *j, psa_algorithm_t alg, const uint8_t *hash,
                                     size_t hash_length, uint8_t *signature) {
  uint8_t nonce[MOST_BYTES];
  int is_repeatable = PSA_ALG_ECDSA_IS_DETERMINISTIC(alg), verdict = ECC_BAD_NONCE;
#ifdef MBEDTLS_HMAC_DRBG_C
  mbedtls_hmac_drbg_context nonces;
  mbedtls_hmac_drbg_init(&nonces);
  psa_status_t status = is_repeatable ? seed_nonces(&nonces, j, alg, hash, hash_length) : PSA_SUCCESS;
#else
  psa_status_t status = is_repeatable ? PSA_ERROR_NOT_SUPPORTED : PSA_SUCCESS;
#endif
  for (int left = MOST_NONCES; !status && verdict == ECC_BAD_NONCE && left; left--) {
    if (!is_repeatable) status = psa_generate_random(nonce, j->bytes);
#ifdef MBEDTLS_HMAC_DRBG_C
    if (is_repeatable && mbedtls_hmac_drbg_random(&nonces, nonce, j->bytes))
      status = PSA_ERROR_GENERIC_ERROR;
#endif
    if (status) break;
    drop_spare_bits(j, nonce);
    verdict = ecc_sign(&j->core, j->key, hash, hash_length, nonce, signature);
  }
#ifdef MBEDTLS_HMAC_DRBG_C
  mbedtls_hmac_drbg_free(&nonces);
#endif
  mbedtls_platform_zeroize(nonce, sizeof nonce);
  return status ? status : from_status(verdict);
}

/* The core's own nonces are RFC 6979's only for a digest by the curve's hash. */
static int is_cores_hash(const job *j, psa_algorithm_t hash) {
  return (hash == PSA_ALG_SHA_256 || hash == PSA_ALG_SHA_384 || hash == PSA_ALG_SHA_512) &&
         PSA_HASH_LENGTH(hash) == j->core.hash_bytes;
}

psa_status_t ecc_psa_sign_hash(const psa_key_attributes_t *attributes, const uint8_t *key,
                               size_t key_size, psa_algorithm_t alg, const uint8_t *hash,
                               size_t hash_length, uint8_t *signature, size_t signature_size,
                               size_t *signature_length) {
  job j;
  if (!PSA_ALG_IS_ECDSA(alg) || !hash_length) return PSA_ERROR_NOT_SUPPORTED;
  psa_status_t status = open_private_key(&j, attributes, key, key_size);
  if (status || j.is_x25519) return status ? status : PSA_ERROR_NOT_SUPPORTED;
  if (signature_size < 2 * j.bytes) return PSA_ERROR_BUFFER_TOO_SMALL;
  int is_repeatable = PSA_ALG_ECDSA_IS_DETERMINISTIC(alg);
  if (is_repeatable) j.core.curve = 0; /* On secp256k1, the driver would otherwise lower RFC 6979's s. */
  if (!j.held)
    status = sign_with_nonces(&j, alg, hash, hash_length, signature);
  else if (is_repeatable && !is_cores_hash(&j, PSA_ALG_SIGN_GET_HASH(alg)))
    status = PSA_ERROR_NOT_SUPPORTED;
  else if (!(status = begin_use(&j, attributes)))
    status = end_use(&j, ecc_sign_sealed(&j.core, j.key.slot, hash, hash_length, is_repeatable, signature));
  if (!status) *signature_length = 2 * j.bytes;
  return status;
}

psa_status_t ecc_psa_verify_hash(const psa_key_attributes_t *attributes, const uint8_t *key,
                                 size_t key_size, psa_algorithm_t alg, const uint8_t *hash,
                                 size_t hash_length, const uint8_t *signature,
                                 size_t signature_length) {
  job j;
  uint8_t point[2 * MOST_BYTES];
  if (!PSA_ALG_IS_ECDSA(alg) || !hash_length) return PSA_ERROR_NOT_SUPPORTED;
  psa_status_t status = open_key(&j, attributes, key, key_size);
  if (status || j.is_x25519) return status ? status : PSA_ERROR_NOT_SUPPORTED;
  if (signature_length != 2 * j.bytes) return PSA_ERROR_INVALID_SIGNATURE;
  if ((status = public_part(&j, attributes, key, point))) return status;
  int verdict = ecc_verify(&j.core, point, hash, hash_length, signature);
  return from_status(verdict == ECC_TOO_WIDE ? ECC_BAD_SIGNATURE : verdict);
}

psa_status_t ecc_psa_key_agreement(const psa_key_attributes_t *attributes, const uint8_t *key,
                                   size_t key_size, psa_algorithm_t alg, const uint8_t *peer,
                                   size_t peer_length, uint8_t *secret, size_t secret_size,
                                   size_t *secret_length) {
  job j;
  if (alg != PSA_ALG_ECDH) return PSA_ERROR_NOT_SUPPORTED;
  psa_status_t status = open_private_key(&j, attributes, key, key_size);
  if (status) return status;
  size_t prefix = !j.is_x25519;
  if (peer_length != prefix + public_bytes(&j) || (prefix && peer[0] != 4))
    return j.held ? PSA_ERROR_INVALID_ARGUMENT : PSA_ERROR_NOT_SUPPORTED;
  if (secret_size < j.bytes) return PSA_ERROR_BUFFER_TOO_SMALL;
  if ((status = begin_use(&j, attributes))) return status;
  status = end_use(&j, j.is_x25519 ? ecc_x25519(&j.core, j.key, peer, secret)
                                   : ecc_ecdh(&j.core, j.key, peer + 1, 0, secret));
  if (!status) *secret_length = j.bytes;
  return status;
}
