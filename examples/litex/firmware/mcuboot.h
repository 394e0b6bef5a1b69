/* MCUboot's image format, as `imgtool sign` writes it. */
#ifndef MCUBOOT_H
#define MCUBOOT_H

#include <stdint.h>

typedef struct {
  const uint8_t *bytes;
  uint32_t size;
} mcuboot_part;

/* Each part lies in the copy. Nothing here is to be believed until the signature has been checked. */
typedef struct {
  mcuboot_part signed_part; /* the header, the code and the protected entries */
  mcuboot_part code, digest, signature;
  int is_ed25519;
  uint32_t security_counter; /* 0 if the image has none */
  uint32_t load_address;     /* where it asks to run, or 0 */
  uint32_t size;             /* of all that was copied */
} mcuboot_image;

/* Copy the image at the start of the flash to the RAM, reading each word once, and take it apart.
 * Both have at least `room` bytes, a multiple of 4. Returns NULL, or what is wrong. */
const char *mcuboot_load(const volatile uint32_t *flash, uint32_t *ram, uint32_t room,
                         mcuboot_image *image);

#endif
