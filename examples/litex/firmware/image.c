/* The program that is signed. Yours goes here. */
#include <generated/mem.h>
#include <stdint.h>

#include "console.h"

int main(void) {
  print("image: running\n");
  print("image: the counter is at 0x");
  for (int shift = 28; shift >= 0; shift -= 4)
    print((char[]){"0123456789abcdef"[*(volatile uint32_t *)COUNTER_BASE >> shift & 15], 0});
  print("\n");
  return 0;
}
