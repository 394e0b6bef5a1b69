/* The C driver's lock. It says on standard error when a call has kept the simulated core computing. */
#include <pthread.h>
#include <stdio.h>

#include "ecc_model.h"

#define LEAST_CYCLES 3000 /* fewer than any multiplication takes, and more than finding a curve */

extern void *model;
void (*after_computing)(void); /* A test's hook, called once after the core next computes. */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t start;

void ecc_lock(void) {
  pthread_mutex_lock(&mutex);
  start = ecc_model_cycles(model);
}

void ecc_unlock(void) {
  void (*hook)(void) = NULL;
  if (ecc_model_cycles(model) - start > LEAST_CYCLES) {
    fputs("[core]", stderr);
    hook = after_computing;
    after_computing = NULL;
  }
  pthread_mutex_unlock(&mutex);
  if (hook) hook();
}
