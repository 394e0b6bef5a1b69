#include "mcuboot.h"

#include <stddef.h>

#define IMAGE_MAGIC 0x96f3b83du
#define HEADER_BYTES 32
#define RAM_LOAD 0x20 /* the only flag that this ROM can honour */

/* After the code come one or two areas of entries: a type, a length and a value. */
enum { PLAIN_AREA = 0x6907, PROTECTED_AREA = 0x6908 };
enum { SHA256 = 0x10, SHA384, SHA512, ECDSA = 0x22, ED25519 = 0x24, DEPENDENCY = 0x40, COUNTER = 0x50 };

typedef struct {
  const volatile uint32_t *flash;
  uint32_t *ram;
  uint32_t room, end; /* `end` bytes have been taken. */
} reader;

/* Copy so many more bytes, and return where they are; or NULL if they do not fit. */
static const uint8_t *take(reader *from, uint32_t size) {
  uint32_t start = from->end;
  if (size > from->room - start) return NULL;
  from->end += size;
  const volatile uint32_t *word = from->flash + (start + 3) / 4;
  for (uint32_t *to = from->ram + (start + 3) / 4, *stop = from->ram + (from->end + 3) / 4; to < stop;)
    *to++ = *word++;
  return (const uint8_t *)from->ram + start;
}

static uint32_t half_at(const uint8_t *bytes) { return bytes[0] | (uint32_t)bytes[1] << 8; }
static uint32_t word_at(const uint8_t *bytes) { return half_at(bytes) | half_at(bytes + 2) << 16; }

static const char *keep(mcuboot_part *part, const uint8_t *bytes, uint32_t size) {
  if (part->bytes) return "an entry comes twice";
  part->bytes = bytes;
  part->size = size;
  return NULL;
}

static const char *take_entry(mcuboot_image *image, uint32_t area, uint32_t type,
                              const uint8_t *value, uint32_t size) {
  if (area == PROTECTED_AREA) {
    if (type == DEPENDENCY) return "the image depends on another";
    if (type == COUNTER && size != 4) return "the security counter is damaged";
    if (type == COUNTER) image->security_counter = word_at(value);
  } else if (type >= SHA256 && type <= SHA512) {
    return size == 32 + 16 * (type - SHA256) ? keep(&image->digest, value, size) : "the digest is damaged";
  } else if (type == ECDSA || type == ED25519) {
    image->is_ed25519 = type == ED25519;
    return keep(&image->signature, value, size);
  }
  return NULL; /* Any other is left alone, and so is a counter that is not signed. */
}

/* An area begins with its magic, and with its size, which counts those four bytes. */
static const char *take_area(reader *from, uint32_t area, mcuboot_image *image) {
  const uint8_t *head = take(from, 4), *entry;
  if (!head || half_at(head) != area || half_at(head + 2) < 4) return "the entries are missing";
  uint32_t left = half_at(head + 2) - 4;
  if (!(entry = take(from, left))) return "the image does not fit";
  while (left) {
    if (left < 4 || half_at(entry + 2) > left - 4) return "an entry does not fit its area";
    uint32_t size = half_at(entry + 2);
    const char *fault = take_entry(image, area, half_at(entry), entry + 4, size);
    if (fault) return fault;
    entry += 4 + size;
    left -= 4 + size;
  }
  return NULL;
}

const char *mcuboot_load(const volatile uint32_t *flash, uint32_t *ram, uint32_t room,
                         mcuboot_image *image) {
  reader from = {flash, ram, room, 0};
  const uint8_t *header = take(&from, HEADER_BYTES);
  if (!header || word_at(header) != IMAGE_MAGIC) return "there is no image";
  uint32_t header_bytes = half_at(header + 8), protected_bytes = half_at(header + 10);
  uint32_t flags = word_at(header + 16);
  if (flags & ~(uint32_t)RAM_LOAD) return "the image is encrypted, compressed or not for booting";
  image->load_address = flags ? word_at(header + 4) : 0;
  image->code.size = word_at(header + 12);
  image->digest.bytes = image->signature.bytes = NULL;
  image->security_counter = 0;
  if (header_bytes < HEADER_BYTES || header_bytes % 4 || !image->code.size)
    return "the header is damaged";
  if (!take(&from, header_bytes - HEADER_BYTES) || !(image->code.bytes = take(&from, image->code.size)))
    return "the image does not fit";

  uint32_t code_end = from.end;
  const char *fault = protected_bytes ? take_area(&from, PROTECTED_AREA, image) : NULL;
  if (fault || from.end - code_end != protected_bytes) return fault ? fault : "the header is damaged";
  image->signed_part.bytes = header;
  image->signed_part.size = from.end;
  if ((fault = take_area(&from, PLAIN_AREA, image))) return fault;
  image->size = (from.end + 3) / 4 * 4;
  return image->digest.bytes && image->signature.bytes ? NULL : "the image is not signed";
}
