/* A boot ROM. It runs the MCUboot image in the flash only if that is signed by the key that it
 * holds, and is no older than the last. */
#include <generated/key.h>
#include <generated/mem.h>
#include <generated/soc.h>

#include "console.h"
#include "ecc_core.h"
#include "mcuboot.h"
#include "sha256.h"

#define ROOM (FLASH_SIZE < MAIN_RAM_SIZE ? FLASH_SIZE : MAIN_RAM_SIZE)
/* The lowest security counter that may boot. In a product, nothing can lower it. */
#define LEAST_COUNTER (*(volatile uint32_t *)COUNTER_BASE)
#define POLLS 1000000 /* for the driver's own short waits */

#define WRITE_CSR(name, value) __asm__ volatile("csrw " #name ", %0" : : "r"(value) : "memory")
#define UNMASK(lines) WRITE_CSR(0xbc0, lines) /* VexRiscv's own register for LiteX's interrupts */
#define MIE_EXTERNAL 0x800
#define MSTATUS_INTERRUPTS 0x8

static const uint8_t key[] = {KEY_BYTES};
static volatile int interrupted;

static void require(int condition, const char *otherwise) {
  if (condition) return;
  print("rom: refused: ");
  print(otherwise);
  print("\n");
  halt();
}

/* The core's line stays high until ecc_finish, so it is masked here. */
__attribute__((interrupt, aligned(4))) static void on_trap(void) {
  int32_t cause;
  __asm__ volatile("csrr %0, mcause" : "=r"(cause));
  require(cause < 0, "the CPU has met an exception");
  UNMASK(0);
  interrupted = 1;
}

/* If the core never answers, nothing is ever run. */
static void await_interrupt(void) {
  UNMASK(1u << ECC_INTERRUPT);
  WRITE_CSR(mie, MIE_EXTERNAL);
  WRITE_CSR(mstatus, MSTATUS_INTERRUPTS);
  while (!interrupted) continue; /* Other work could be done here. */
  WRITE_CSR(mstatus, 0);
  WRITE_CSR(mie, 0);
}

static void hash(const ecc_core *core, const mcuboot_image *image, uint8_t *digest) {
  const mcuboot_part *part = &image->signed_part;
  size_t size = image->digest.size;
  if (size == SHA256_BYTES && core->hash_bytes != size && !(core->operations >> ECC_OP_SHA256 & 1)) {
    print("rom: hashing\n");
    sha256(part->bytes, part->size, digest);
  } else {
    print("rom: hashing on the core\n");
    require(!ecc_sha2(core, size, part->bytes, part->size, digest), "the hash has failed");
  }
}

/* Ed25519 takes the digest as its message. */
static void start_verifying(const ecc_core *core, const mcuboot_image *image, const uint8_t *digest) {
  const mcuboot_part *given = &image->signature;
  size_t size = image->digest.size;
  uint8_t signature[sizeof key];
  if (KEY_IS_ED25519) {
    require(given->size == 2 * sizeof key, "the signature is damaged");
    require(!ecc_ed25519_verify_start(core, key, given->bytes) &&
                !ecc_ed25519_verify_update(core, digest, size), "it cannot verify");
    ecc_set_interrupt(core, 1);
    require(!ecc_start_ed25519_verdict(core), "it cannot verify");
  } else {
    require(!ecc_signature_from_padded_der(core, given->bytes, given->size, signature),
            "the signature is damaged");
    ecc_set_interrupt(core, 1);
    require(!ecc_start_verify(core, key, digest, size, signature), "it cannot verify");
  }
}

int main(void) {
  ecc_core core;
  mcuboot_image image;
  uint8_t digest[ECC_MAX_HASH_BYTES], *ram = (uint8_t *)MAIN_RAM_BASE;
  WRITE_CSR(mtvec, on_trap);
  require(!ecc_init_limited(&core, (void *)ECC_BASE, NULL, POLLS), "there is no core");
  require(!ecc_select_curve(&core, &core, KEY_CURVE), "the core is for another curve");

  /* The flash is read once. What is checked is the copy that will run. */
  print("rom: copying\n");
  const char *fault = mcuboot_load((const volatile uint32_t *)FLASH_BASE, (uint32_t *)ram, ROOM, &image);
  require(!fault, fault);
  require(!image.load_address || image.load_address == MAIN_RAM_BASE, "the image is for another address");
  require(image.is_ed25519 == KEY_IS_ED25519 && (KEY_IS_ED25519 || 2 * image.digest.size == sizeof key),
          "the image is for another kind of key");

  hash(&core, &image, digest);
  print("rom: verifying\n");
  start_verifying(&core, &image, digest);
  await_interrupt();
  print("rom: interrupted\n");
  int verdict = ecc_finish(&core);
  ecc_set_interrupt(&core, 0);
  require(verdict == ECC_OK, "the signature is wrong");

  require(image.security_counter >= LEAST_COUNTER, "the image is older than one that has run");
  if (image.security_counter > LEAST_COUNTER) LEAST_COUNTER = image.security_counter;
  for (volatile uint8_t *rest = ram + image.signed_part.size; rest < ram + image.size;)
    *rest++ = 0; /* Those are not signed. */

  /* This CPU has no cache. On one that has, flush it first. */
  __asm__ volatile("jr %0" : : "r"(image.code.bytes) : "memory");
  __builtin_unreachable();
}
