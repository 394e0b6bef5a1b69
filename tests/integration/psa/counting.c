/* Says on standard error when a call of the C driver has kept the simulated core computing. */
#include <stdio.h>

#include "ecc_model.h"

#define LEAST_CYCLES 3000 /* fewer than any multiplication takes, and more than finding a curve */

extern void *model;
static uint64_t start;

void ecc_lock(void) { start = ecc_model_cycles(model); }

void ecc_unlock(void) {
  if (ecc_model_cycles(model) - start > LEAST_CYCLES) fputs("[core]", stderr);
}
