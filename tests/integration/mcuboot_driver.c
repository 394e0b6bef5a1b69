/* Gives each image on standard input to the ROM's parser, and prints the verdict.
 *
 * The flash and the RAM are as long as the image, and each ends at a page that faults. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "mcuboot.h"

#define SPAN 0x10000

static uint8_t *guarded_end(void) {
  uint8_t *start = mmap(NULL, 3 * SPAN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(start != MAP_FAILED && !mprotect(start + SPAN, SPAN, PROT_READ | PROT_WRITE));
  return start + 2 * SPAN;
}

int main(void) {
  uint8_t *flash_end = guarded_end(), *ram_end = guarded_end();
  for (uint32_t size; fread(&size, 4, 1, stdin);) {
    uint32_t room = (size + 3) / 4 * 4;
    uint8_t *flash = memset(flash_end - room, 0xff, room), *ram = ram_end - room;
    mcuboot_image image;
    assert(fread(flash, 1, size, stdin) == size);
    const char *fault = mcuboot_load((uint32_t *)flash, (uint32_t *)ram, room, &image);
    if (fault) {
      puts(fault);
      continue;
    }
    assert(image.size <= room && !memcmp(flash, ram, image.size));
    mcuboot_part parts[] = {image.signed_part, image.code, image.digest, image.signature};
    for (int i = 0; i < 4; i++)
      assert(parts[i].bytes >= ram && parts[i].size <= (size_t)(ram + image.size - parts[i].bytes));
    assert(image.code.bytes + image.code.size <= ram + image.signed_part.size);
    printf("counter %u\n", image.security_counter);
  }
}
