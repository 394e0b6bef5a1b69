/* Keys in the core, through PSA's own calls. The other side of each is an ordinary key. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ecc_core_psa.h"
#include "ecc_model.h"

#define GIVES(call, wanted) expect((call), (wanted), __LINE__)
#define OK(call) GIVES(call, 0)
#define HEDGED PSA_ALG_ECDSA(PSA_ALG_SHA_256)
#define REPEATABLE PSA_ALG_DETERMINISTIC_ECDSA(PSA_ALG_SHA_256)

extern void *model;
extern void (*after_computing)(void);
static const uint8_t digest[32] = {1, 2, 3}, secret[32] = {8, 5, [31] = 0x40};
static uint8_t ours[133], theirs[133];
static size_t size, other_size;

static void expect(long found, long wanted, int line) {
  if (found == wanted) return;
  printf("line %d gives %ld, not %ld\n", line, found, wanted);
  exit(1);
}

static psa_key_attributes_t pair(psa_ecc_family_t family, psa_algorithm_t alg, int in_core) {
  psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
  psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_KEY_PAIR(family));
  psa_set_key_bits(&attributes, family == PSA_ECC_FAMILY_MONTGOMERY ? 255 : 256);
  psa_set_key_algorithm(&attributes, alg);
  psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_SIGN_HASH | PSA_KEY_USAGE_VERIFY_HASH |
                                           PSA_KEY_USAGE_DERIVE | PSA_KEY_USAGE_EXPORT);
  if (in_core) psa_set_key_lifetime(&attributes, ECC_PSA_LIFETIME);
  return attributes;
}

static int keys_in_core(void) {
  ecc_core core;
  uint8_t uses[1 + ECC_SLOTS];
  int count = 0;
  OK(ecc_init(&core, model, NULL) || ecc_list_slots(&core, uses));
  for (int slot = 1; slot <= ECC_SLOTS; slot++) count += uses[slot] != ECC_USE_EMPTY;
  return count;
}

static psa_status_t sign(psa_key_id_t key, psa_algorithm_t alg, uint8_t *signature) {
  return psa_sign_hash(key, alg, digest, sizeof digest, signature, 64, &size);
}

static void agreement(psa_ecc_family_t family) {
  psa_key_attributes_t inside = pair(family, PSA_ALG_ECDH, 1), outside = pair(family, PSA_ALG_ECDH, 0);
  psa_key_id_t own, peer;
  uint8_t first[32], second[32];
  size_t length;
  OK(psa_generate_key(&inside, &own));
  OK(psa_generate_key(&outside, &peer));
  OK(psa_export_public_key(own, ours, sizeof ours, &size));
  OK(psa_export_public_key(peer, theirs, sizeof theirs, &other_size));
  OK(psa_raw_key_agreement(PSA_ALG_ECDH, own, theirs, other_size, first, 32, &length));
  OK(psa_raw_key_agreement(PSA_ALG_ECDH, peer, ours, size, second, 32, &length));
  OK(memcmp(first, second, 32));
  memset(theirs + other_size % 2, 0, other_size - other_size % 2);
  GIVES(psa_raw_key_agreement(PSA_ALG_ECDH, own, theirs, other_size, first, 32, &length),
        PSA_ERROR_INVALID_ARGUMENT);
  OK(psa_destroy_key(own));
}

static pthread_t rival;
static sem_t rival_has_key;
static psa_key_id_t rivals_key;

static void *import_rivals_key(void *unused) {
  psa_key_attributes_t inside = pair(PSA_ECC_FAMILY_SECP_R1, HEDGED, 1);
  OK(psa_import_key(&inside, secret, sizeof secret, &rivals_key));
  sem_post(&rival_has_key);
  return unused;
}

/* Empty the slots, and give another task time to fill the first. */
static void reset_and_yield(void) {
  ecc_model_reset(model);
  OK(pthread_create(&rival, NULL, import_rivals_key, NULL));
  sem_timedwait(&rival_has_key, &(struct timespec){.tv_sec = time(NULL) + 4});
}

/* A reset comes between the check of a slot and its use. The other task's key must not sign. */
static void race_for_a_slot(void) {
  psa_key_attributes_t inside = pair(PSA_ECC_FAMILY_SECP_R1, HEDGED, 1);
  psa_key_id_t own;
  OK(sem_init(&rival_has_key, 0, 0) || psa_generate_key(&inside, &own));
  after_computing = reset_and_yield;
  GIVES(sign(own, HEDGED, ours) == PSA_SUCCESS, 0);
  OK(pthread_join(rival, NULL) || psa_destroy_key(own));
  OK(sign(rivals_key, HEDGED, ours) || psa_destroy_key(rivals_key));
}

int main(void) {
  psa_key_attributes_t inside = pair(PSA_ECC_FAMILY_SECP_R1, REPEATABLE, 1);
  psa_key_attributes_t outside = pair(PSA_ECC_FAMILY_SECP_R1, REPEATABLE, 0);
  psa_key_id_t imported, plain, born, identity = ECC_PSA_DERIVED_KEY_ID(0);
  ecc_core core;
  OK(ecc_psa_platform_init(&core) || ecc_seal_key(&core, 3, secret, 1)); /* by earlier firmware */
  OK(psa_crypto_init());
  agreement(PSA_ECC_FAMILY_SECP_R1);
  agreement(PSA_ECC_FAMILY_MONTGOMERY);
  race_for_a_slot();
  GIVES(keys_in_core(), 0);

  /* An imported key signs as it does outside, and does not come back. */
  OK(psa_import_key(&inside, secret, sizeof secret, &imported));
  OK(psa_import_key(&outside, secret, sizeof secret, &plain));
  OK(sign(imported, REPEATABLE, ours) || sign(plain, REPEATABLE, theirs));
  OK(memcmp(ours, theirs, 64));
  GIVES(psa_export_key(imported, ours, sizeof ours, &size), PSA_ERROR_NOT_PERMITTED);
  GIVES(psa_import_key(&inside, (uint8_t[32]){0}, 32, &born), PSA_ERROR_INVALID_ARGUMENT);

  /* A reset takes that key. It then neither signs with the next in its slot, nor destroys that. */
  OK(sign(identity, HEDGED, theirs));
  ecc_model_reset(model);
  psa_set_key_algorithm(&inside, HEDGED);
  OK(psa_generate_key(&inside, &born));
  GIVES(sign(imported, REPEATABLE, ours), PSA_ERROR_INVALID_HANDLE);
  OK(psa_destroy_key(imported));
  OK(sign(born, HEDGED, ours));
  OK(psa_verify_hash(born, HEDGED, digest, sizeof digest, ours, 64));
  GIVES(psa_verify_hash(born, HEDGED, digest, sizeof digest, theirs, 64), PSA_ERROR_INVALID_SIGNATURE);

  /* Nor does a stale handle destroy the same key, imported again. */
  OK(psa_destroy_key(born) || psa_import_key(&inside, secret, sizeof secret, &imported));
  ecc_model_reset(model);
  OK(psa_import_key(&inside, secret, sizeof secret, &born) || psa_destroy_key(imported));
  OK(sign(born, HEDGED, ours));
  OK(psa_generate_key(&inside, &born)); /* This takes the derived key's slot. */

  /* A derived key has outlived them, and cannot be destroyed. */
  OK(sign(identity, HEDGED, ours));
  OK(psa_verify_hash(identity, HEDGED, digest, sizeof digest, ours, 64));
  OK(psa_verify_hash(identity, HEDGED, digest, sizeof digest, theirs, 64));
  GIVES(psa_destroy_key(identity), PSA_ERROR_NOT_PERMITTED);
  GIVES(sign(ECC_PSA_DERIVED_KEY_ID(1), HEDGED, ours), PSA_ERROR_INVALID_HANDLE);

  /* No slot stands in for storage, for a curve that the core lacks, or for two uses. */
  psa_key_attributes_t refused[] = {inside, pair(PSA_ECC_FAMILY_SECP_K1, HEDGED, 1), inside};
  psa_set_key_id(&refused[0], 1);
  psa_set_key_bits(&refused[1], 192);
  psa_set_key_enrollment_algorithm(&refused[2], PSA_ALG_ECDH);
  for (int i = 0; i < 3; i++) GIVES(psa_generate_key(&refused[i], &plain), PSA_ERROR_NOT_SUPPORTED);

  int count = keys_in_core();
  while (psa_import_key(&inside, secret, sizeof secret, &imported) == PSA_SUCCESS) count++;
  GIVES(count, ECC_SLOTS);
  GIVES(psa_generate_key(&inside, &born), PSA_ERROR_INSUFFICIENT_STORAGE);
  mbedtls_psa_crypto_free();
  GIVES(keys_in_core(), 0);
  puts("PASSED");
  return 0;
}
