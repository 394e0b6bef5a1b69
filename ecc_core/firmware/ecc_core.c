#include "ecc_core.h"

#ifndef ECC_CUSTOM_IO
static uint32_t ecc_read(volatile void *base, uint32_t offset) {
  return ((volatile uint32_t *)base)[offset / 4];
}

static void ecc_write(volatile void *base, uint32_t offset, uint32_t value) {
  ((volatile uint32_t *)base)[offset / 4] = value;
}
#endif

#define FIELD(word, name) (((word) & name##_MASK) >> name##_SHIFT)
#define SLOT(number) ((uint32_t)(number) << ECC_COMMAND_SLOT_SHIFT)
#define NO_KEY ((ecc_key){NULL, 0})
#define FLAG(name) ((uint32_t)ECC_FLAG_##name << ECC_COMMAND_FLAGS_SHIFT)
#define ALL_ONES 0xffffffffu
#define TICKET_LEAP 0x10000u
#define MOST_WORDS ((ECC_MAX_ORDER_BYTES + 3) / 4)

/* ---- Operands ---- */

/* Write a number, less its lowest `drop` bits, of which there are fewer than 8. */
static void put_bits(const ecc_core *core, uint32_t offset, const uint8_t *bytes, size_t size,
                     unsigned drop) {
  uint32_t word = 0;
  for (size_t i = 0; i < size; i++) {
    uint32_t above = i + 1 < size ? bytes[size - 2 - i] : 0;
    word |= ((above << 8 | bytes[size - 1 - i]) >> drop & 0xff) << 8 * (i % 4);
    if (i % 4 == 3 || i + 1 == size) {
      ecc_write(core->base, offset + (uint32_t)(i - i % 4), word);
      word = 0;
    }
  }
}

static void put(const ecc_core *core, uint32_t offset, const uint8_t *bytes, size_t size) {
  put_bits(core, offset, bytes, size, 0);
}

static void put_point(const ecc_core *core, const uint8_t *point) {
  put(core, ECC_REG_X, point, core->field_bytes);
  put(core, ECC_REG_Y, point + core->field_bytes, core->field_bytes);
}

static void put_second_point(const ecc_core *core, const uint8_t *point) {
  put(core, ECC_REG_X2, point, core->field_bytes);
  put(core, ECC_REG_Y2, point + core->field_bytes, core->field_bytes);
}

static void put_digest(const ecc_core *core, uint32_t offset, const uint8_t *digest, size_t size) {
  if (size < core->order_bytes)
    put(core, offset, digest, size);
  else
    put_bits(core, offset, digest, core->order_bytes, -core->order_bits % 8);
}

static void put_signature(const ecc_core *core, const uint8_t *digest, size_t digest_bytes,
                          const uint8_t *signature) {
  put_digest(core, ECC_REG_K, digest, digest_bytes);
  put(core, ECC_REG_X2, signature, core->order_bytes);
  put(core, ECC_REG_Y2, signature + core->order_bytes, core->order_bytes);
}

/* Unlike a number, a string has its first byte lowest. */
static void put_string(const ecc_core *core, uint32_t offset, const uint8_t *bytes, size_t size) {
  uint32_t word = 0;
  for (size_t i = 0; i < size; i++) {
    word |= (uint32_t)bytes[i] << 8 * (i % 4);
    if (i % 4 == 3 || i + 1 == size) {
      ecc_write(core->base, offset + (uint32_t)(i - i % 4), word);
      word = 0;
    }
  }
}

/* Returns the command's field for its length. */
static uint32_t put_data(const ecc_core *core, const uint8_t *bytes, size_t size) {
  put_string(core, ECC_REG_DATA, bytes, size);
  return (uint32_t)size << ECC_COMMAND_LENGTH_SHIFT;
}

/* Fill DATA with random bits, if the caller has a source of them. Returns the length's field. */
static uint32_t put_random_data(const ecc_core *core) {
  if (!core->random) return 0;
  for (uint32_t i = 0; i < core->hash_bytes; i += 4)
    ecc_write(core->base, ECC_REG_DATA + i, core->random());
  return (uint32_t)core->hash_bytes << ECC_COMMAND_LENGTH_SHIFT;
}

/* ---- A command, from its ticket to its result ---- */

/* What a command gives. Up to SECRET, each kind has a finish that a caller can use. */
typedef enum {
  FORGOTTEN, /* No finish may take the result. */
  ACKNOWLEDGEMENT,
  VERDICT,
  COORDINATE,
  POINT,
  SIGNATURE,
  SECRET,
  STEP, /* a part of a call, with only a status */
  STRING,
  NUMBER,
  DIGEST,
  USE,
  WORDS /* the lowest word of each result */
} result_kind;

/* Which curves a function is for. */
typedef enum { ANY_CURVE, WEIERSTRASS, X25519, ED25519, BIP340 } scheme;

static ecc_record *record_of(const ecc_core *core) { return (ecc_record *)&core->record; }

static int has(const ecc_core *core, uint32_t op) {
  return (op < 32 ? core->operations : core->more_operations) >> op % 32 & 1;
}

/* End a call with this status. No finish may then take an earlier call's result for its own. */
static int forget(const ecc_core *core, int status) {
  record_of(core)->awaited = FORGOTTEN;
  return status;
}

/* How many results have been dropped to make room. Whoever counts results by their order checks it. */
static volatile uint32_t dropped_results;

/* Wait until the core is not busy, for as long as the limit allows. `status` gets its STATUS.
 * A queue that was given up stays full until its results are taken, which `drops` allows. */
static int settle(const ecc_core *core, uint32_t *status, int drops) {
  for (uint32_t left = core->limit;; left--) {
    *status = ecc_read(core->base, ECC_REG_STATUS);
    if (*status == ALL_ONES) return ECC_NOT_FOUND;
    if (!(*status & ECC_STATUS_BUSY_MASK)) return ECC_OK;
    if (drops && *status & ECC_STATUS_QUEUES_MASK && *status & ECC_STATUS_DONE_MASK) {
      dropped_results++;
      ecc_write(core->base, ECC_REG_STATUS, ECC_STATUS_DONE_MASK);
    }
    if (core->limit && left == 1) return ECC_CUT_SHORT;
  }
}

/* Tickets come from one count, which no reset and no ecc_init turns back, so no two callers hold the
 * same. Another program has a count of its own: where that is ahead, this one leaps well past it,
 * so that they do not meet even after a reset. No ticket is all zeros or all ones. */
static uint32_t newest;

static void draw_ticket(const ecc_core *core) {
  uint32_t last = ecc_read(core->base, ECC_REG_TICKET), ticket = newest;
  if (!ticket) ticket = (uint32_t)(uintptr_t)core;
  ticket = last > ticket && last != ALL_ONES ? last + TICKET_LEAP : ticket + 1;
  record_of(core)->ticket = newest = ticket && ticket != ALL_ONES ? ticket : 1;
  ecc_write(core->base, ECC_REG_TICKET, core->record.ticket);
}

/* Whether the core's last command is this caller's last, with no reset since before its operands. */
static int holds_ticket(const ecc_core *core) {
  return ecc_read(core->base, ECC_REG_TICKET) == core->record.ticket;
}

static int check_scheme(const ecc_core *core, scheme wanted) {
  if (wanted == ANY_CURVE) return ECC_OK;
  if (wanted == BIP340 && core->form == ECC_FORM_WEIERSTRASS) /* for the keys that it signs with */
    return has(core, ECC_OP_BIP340_SIGN) ? ECC_OK : ECC_UNSUPPORTED;
  if (core->form == ECC_FORM_WEIERSTRASS) return wanted == WEIERSTRASS ? ECC_OK : ECC_WRONG_CURVE;
  if (core->form == ECC_FORM_MONTGOMERY) return wanted == X25519 ? ECC_OK : ECC_WRONG_CURVE;
  if (wanted == X25519) return has(core, ECC_OP_ECDH) ? ECC_OK : ECC_UNSUPPORTED;
  return wanted == ED25519 ? ECC_OK : ECC_WRONG_CURVE;
}

/* Wait for the core, and draw a ticket. To write to a core that is busy would be a bus error. */
static int take_turn(const ecc_core *core) {
  uint32_t ignored;
  int status = forget(core, settle(core, &ignored, 1));
  if (!status) draw_ticket(core);
  return status;
}

/* Check what the core would refuse or misread. */
static int check_request(const ecc_core *core, scheme curves, uint32_t op, ecc_key key) {
  int status = check_scheme(core, curves);
  if (!status && !has(core, op)) status = ECC_UNSUPPORTED;
  return !status && key.slot > ECC_SLOTS ? ECC_BAD_KEY : status;
}

/* Check the request, take a turn, and write the key if it has bytes. */
static int begin(const ecc_core *core, scheme curves, uint32_t op, ecc_key key) {
  int status = check_request(core, curves, op, key);
  status = status ? forget(core, status) : take_turn(core);
  if (status || !key.bytes) return status;
  if (core->string_bytes)
    put_string(core, ECC_REG_K, key.bytes, core->string_bytes);
  else
    put(core, ECC_REG_K, key.bytes, core->order_bytes);
  return ECC_OK;
}

/* `begin` for an operation that needs a key or a slot. The core would take neither for zeros. */
static int begin_with_key(const ecc_core *core, scheme curves, uint32_t op, ecc_key key) {
  int is_missing = !key.bytes && !key.slot && !check_scheme(core, curves) && has(core, op);
  return is_missing ? forget(core, ECC_BAD_KEY) : begin(core, curves, op, key);
}

/* `begin` for an operation that needs a slot, which may come with ECC_REPLACE. */
static int begin_in_slot(const ecc_core *core, scheme curves, uint32_t op, unsigned slot,
                         const uint8_t *key) {
  slot &= ~ECC_REPLACE;
  return begin_with_key(core, curves, op, (ecc_key){slot ? key : NULL, slot});
}

/* Give a command whose operands are written. `fields` are its others, in their places. */
static int start(const ecc_core *core, uint32_t op, uint32_t fields, result_kind kind) {
  for (uint32_t i = 0; i < core->entropy_words; i++)
    ecc_write(core->base, ECC_REG_ENTROPY + 4 * i, core->random());
  if (core->number == ECC_LOADED_CURVE) ecc_write(core->base, ECC_REG_HANDLE, core->handle);
  fields |= core->number << ECC_COMMAND_CURVE_SHIFT;
  ecc_write(core->base, ECC_REG_COMMAND, op << ECC_COMMAND_OP_SHIFT | fields);
  record_of(core)->awaited = kind;
  return ECC_OK;
}

/* Where a kind of result lies: `count` numbers or strings of `bytes` each, from `offset` on. */
typedef struct {
  uint32_t offset;
  size_t bytes;
  unsigned count;
  int is_string;
} result_shape;

static result_shape shape_of(const ecc_core *core, result_kind kind) {
  result_shape shape = {ECC_REG_OUT_X, core->field_bytes, 1, 0};
  if (kind == ACKNOWLEDGEMENT || kind == STEP) shape.count = 0;
  if (kind == POINT || kind == SIGNATURE || kind == WORDS) shape.count = 2;
  if (kind == SIGNATURE || kind == VERDICT) shape.bytes = core->order_bytes;
  if (kind == USE) shape.bytes = 1;
  if (kind == WORDS) shape.bytes = 4;
  if (kind == SECRET || kind == STRING || (kind == VERDICT && core->string_bytes)) {
    shape.bytes = core->string_bytes;
    shape.is_string = 1;
  }
  if (kind == DIGEST) {
    shape.offset = ECC_REG_OUT_DIGEST;
    shape.bytes = core->record.digest_bytes;
    shape.is_string = 1;
  }
  return shape;
}

/* Read a result twice, with a look at the ticket after each reading. A reset fails one of those
 * looks, and so does a bus that sticks, unless it recovers so soon that the readings differ. Only
 * then is `result` written. */
static int fetch(const ecc_core *core, result_kind kind, uint8_t *result) {
  result_shape shape = shape_of(core, kind);
  /* A result may be a secret, so the compiler must keep the zeroing of these copies. */
  volatile uint32_t words[2][MOST_WORDS];
  size_t size = (shape.bytes + 3) / 4;
  int is_sound = 1;
  for (int again = 0; again < (shape.count ? 2 : 1); again++) {
    uint32_t offset = shape.offset;
    for (unsigned n = 0; n < shape.count; n++, offset += ECC_REG_OUT_Y - ECC_REG_OUT_X) {
      for (uint32_t i = 0; i < size; i++) {
        uint32_t word = ecc_read(core->base, offset + 4 * i);
        is_sound &= !again || word == words[n][i];
        words[n][i] = word;
      }
    }
    is_sound &= holds_ticket(core);
  }
  for (unsigned n = 0; n < shape.count; n++, result += shape.bytes) {
    for (size_t i = 0; is_sound && i < shape.bytes; i++)
      result[shape.is_string ? i : shape.bytes - 1 - i] = (uint8_t)(words[n][i / 4] >> 8 * (i % 4));
    for (size_t i = 0; i < size; i++) words[n][i] = 0;
  }
  return is_sound ? ECC_OK : ECC_NOT_FOUND;
}

/* Have the core forget its result, and lower `irq`: but not if that is another caller's. */
static void dismiss(const ecc_core *core) {
  if (holds_ticket(core)) ecc_write(core->base, ECC_REG_STATUS, ECC_STATUS_DONE_MASK);
}

/* The copy is volatile so that no compiler makes a call to memcpy of it. */
static void copy(volatile uint8_t *to, const uint8_t *from, size_t size) {
  for (size_t i = 0; i < size; i++) to[i] = from[i];
}

/* Replace s by n - s if that is less. Both are valid, but libsecp256k1 accepts only the lower. */
static void lower_s(uint8_t *s) {
  static const uint8_t n[32] = ECC_ORDER_SECP256K1;
  uint8_t other[32];
  int borrow = 0, is_less = 0;
  for (size_t i = 32; i--;) {
    int difference = n[i] - s[i] - borrow;
    other[i] = (uint8_t)difference;
    borrow = difference < 0;
    if (other[i] != s[i]) is_less = other[i] < s[i];
  }
  if (is_less) copy(s, other, 32);
}

/* Fetch and dismiss the result that a STATUS with `done` stands for. */
static int collect(const ecc_core *core, uint32_t word, result_kind kind, uint8_t *result) {
  int code = (int)FIELD(word, ECC_STATUS_CODE);
  int status = fetch(core, code ? STEP : kind, result);
  if (status)
    dismiss(core);
  else
    ecc_write(core->base, ECC_REG_STATUS, ECC_STATUS_DONE_MASK);
  if (!status && !code && kind == SIGNATURE && core->curve == ECC_CURVE_SECP256K1)
    lower_s(result + core->order_bytes);
  return status ? status : code;
}

/* Wait for the end of this caller's command, if it gives this kind of result, and fetch that. */
static int finish(const ecc_core *core, result_kind kind, uint8_t *result) {
  if (core->record.awaited != kind) return ECC_NOT_FOUND;
  uint32_t word;
  int status = settle(core, &word, 0);
  if (status == ECC_CUT_SHORT && kind <= SECRET && holds_ticket(core)) return ECC_TIMEOUT;
  if (forget(core, status)) return status;
  return word & ECC_STATUS_DONE_MASK ? collect(core, word, kind, result) : ECC_NOT_FOUND;
}

/* Finish a command, unless `status` says that it has not been started. */
static int then(const ecc_core *core, int status, result_kind kind, uint8_t *result) {
  return status ? status : finish(core, kind, result);
}

/* Start and finish a command that has only a status. */
static int run(const ecc_core *core, uint32_t op, uint32_t fields, result_kind kind) {
  return then(core, start(core, op, fields, kind), kind, NULL);
}

/* The verdict on a signature with this r, for which the core has given status 0. That is what a
 * blank register reads as, so the core also has to give back the r, and that must not be what a
 * blank or a stuck one reads as. */
static int judge(const ecc_core *core, const uint8_t *given, const uint8_t *r) {
  uint8_t differences = 0, any = 0, all = 0xff;
  for (size_t i = shape_of(core, VERDICT).bytes; i--;) {
    differences |= given[i] ^ r[i];
    any |= given[i];
    all &= given[i];
  }
  if (differences) return ECC_FAULT;
  return any && all != 0xff ? ECC_OK : ECC_BAD_SIGNATURE;
}

static int finish_verdict(const ecc_core *core) {
  uint8_t given[ECC_MAX_ORDER_BYTES];
  int status = finish(core, VERDICT, given);
  return status ? status : judge(core, given, core->record.r);
}

/* Give a command that no core has. That drops all earlier results, and zeroes the operands. It
 * names a slot, so that a core without slots refuses it at once. */
static int start_afresh(const ecc_core *core) {
  int status = take_turn(core);
  if (!status) status = run(core, ECC_NO_OPERATION, SLOT(ECC_SLOTS), STEP);
  return status < 0 ? status : ECC_OK;
}

/* ---- Finding the core ---- */

typedef struct {
  uint32_t config, operations, more_operations, curve, form, hash_bytes, curves;
} description;

static uint32_t read_entry(volatile void *base, uint32_t number, uint32_t offset) {
  return ecc_read(base, ECC_REG_CURVE_TABLE + ECC_ENTRY_BYTES * number + offset);
}

static int describe_once(volatile void *base, uint32_t number, description *found) {
  if (ecc_read(base, ECC_REG_ID) != ECC_IDENTIFICATION) return ECC_NOT_FOUND;
  uint32_t status = ecc_read(base, ECC_REG_STATUS);
  if (status == ALL_ONES) return ECC_NOT_FOUND;
  found->curves = status & ECC_STATUS_SEVERAL_MASK ? ecc_read(base, ECC_REG_CURVES) : 1;
  if (number) {
    found->config = read_entry(base, number, ECC_ENTRY_CONFIG);
    found->operations = read_entry(base, number, ECC_ENTRY_OPERATIONS);
    found->curve = read_entry(base, number, ECC_ENTRY_CURVE);
    found->form = read_entry(base, number, ECC_ENTRY_FORM);
    found->more_operations = read_entry(base, number, ECC_ENTRY_MORE_OPERATIONS);
    found->hash_bytes = read_entry(base, number, ECC_ENTRY_HASH);
  } else {
    found->config = ecc_read(base, ECC_REG_CONFIG);
    found->operations = ecc_read(base, ECC_REG_OPERATIONS);
    found->curve = ecc_read(base, ECC_REG_CURVE);
    found->form = FIELD(status, ECC_STATUS_FORM);
    if (found->operations == ALL_ONES) return ECC_NOT_FOUND;
    int has_more = (found->operations & ECC_OPERATIONS_MORE_MASK) != 0;
    found->more_operations = has_more ? ecc_read(base, ECC_REG_MORE_OPERATIONS) : 0;
    found->hash_bytes = found->operations >> ECC_OP_HASH & 1 ? ecc_read(base, ECC_REG_HASH) : 0;
  }
  return ecc_read(base, ECC_REG_ID) == ECC_IDENTIFICATION ? ECC_OK : ECC_NOT_FOUND;
}

/* Every size depends on these words, so they are read as a result is: twice. */
static int describe(volatile void *base, uint32_t number, description *found) {
  description again;
  if (describe_once(base, number, found) || describe_once(base, number, &again)) return ECC_NOT_FOUND;
  int differs = found->config != again.config || found->operations != again.operations ||
                found->form != again.form || found->more_operations != again.more_operations ||
                found->hash_bytes != again.hash_bytes || found->curve != again.curve ||
                found->curves != again.curves;
  return differs ? ECC_NOT_FOUND : ECC_OK;
}

static void set_sizes(ecc_core *core, unsigned field_bits, unsigned order_bits) {
  core->order_bits = order_bits;
  core->order_bytes = (order_bits + 7) / 8;
  core->field_bits = field_bits;
  core->field_bytes = (field_bits + 7) / 8;
  core->string_bytes = core->form == ECC_FORM_MONTGOMERY ? core->field_bytes : 0;
  if (core->form == ECC_FORM_EDWARDS) /* There is room for y, and for a bit of x. */
    core->string_bytes = field_bits / 8 + 1;
}

/* Make an ecc_core on which every call fails, until it is given its operations. */
static void blank(ecc_core *core, volatile void *base, uint32_t (*random)(void), uint32_t limit) {
  core->base = base;
  core->random = random;
  core->limit = limit;
  core->operations = core->more_operations = core->form = core->number = core->handle = 0;
  core->named_curves = core->loadable_bits = 0;
  core->is_binary = 0;
  core->record.ticket = core->record.hashing = core->record.verifying = core->record.signing = 0;
  core->record.awaited = FORGOTTEN;
  core->record.hash_op = ECC_OP_HASH;
}

static void adopt(ecc_core *core, uint32_t number, const description *found) {
  core->number = number;
  core->form = found->form;
  set_sizes(core, FIELD(found->config, ECC_CONFIG_FIELD_BITS),
            FIELD(found->config, ECC_CONFIG_ORDER_BITS));
  core->is_binary = (found->config & ECC_CONFIG_BINARY_MASK) != 0;
  core->hash_bytes = found->hash_bytes;
  core->curve = found->curve;
  core->named_curves = FIELD(found->curves, ECC_CURVES_NAMED);
  core->loadable_bits = FIELD(found->curves, ECC_CURVES_LOADED_BITS);
  core->operations = found->operations;
  core->more_operations = found->more_operations;
}

/* To read TICKET from a core that lacks it would be a bus error. */
static int has_ticket(volatile void *base) {
  uint32_t control = ecc_read(base, ECC_REG_CONTROL) & ECC_CONTROL_INTERRUPT_MASK;
  ecc_write(base, ECC_REG_CONTROL, control | ECC_CONTROL_ECHO_MASK);
  int echoes = (ecc_read(base, ECC_REG_CONTROL) & ECC_CONTROL_ECHO_MASK) != 0;
  ecc_write(base, ECC_REG_CONTROL, control);
  return echoes;
}

int ecc_init(ecc_core *core, volatile void *base, uint32_t (*random)(void)) {
  return ecc_init_limited(core, base, random, 0);
}

int ecc_init_limited(ecc_core *core, volatile void *base, uint32_t (*random)(void),
                     uint32_t limit) {
  description found;
  blank(core, base, random, limit);
  if (describe(base, 0, &found)) return ECC_NOT_FOUND;
  core->entropy_words = FIELD(found.config, ECC_CONFIG_ENTROPY_WORDS);
  if (core->entropy_words && !random) return ECC_UNSUPPORTED;
  if (found.config & ECC_CONFIG_NORMAL_BASIS_MASK || !has_ticket(base)) return ECC_UNSUPPORTED;
  /* An earlier program may have left a command running, or operands half written. */
  int status = start_afresh(core);
  if (!status) adopt(core, 0, &found);
  return status;
}

int ecc_check_curve(const ecc_core *core, uint32_t fingerprint) {
  if (core->number == ECC_LOADED_CURVE) return ECC_WRONG_CURVE; /* A fingerprint can be forged. */
  uint32_t found = core->number ? read_entry(core->base, core->number, ECC_ENTRY_CURVE)
                                : ecc_read(core->base, ECC_REG_CURVE);
  return found == fingerprint ? ECC_OK : ECC_WRONG_CURVE;
}

/* ---- Several curves ---- */

/* Leave a handle on which every call fails, unless the status is ECC_OK. */
static int unless_failed(ecc_core *handle, int status) {
  if (status) blank(handle, handle->base, handle->random, handle->limit);
  return status == ECC_TIMEOUT ? ECC_CUT_SHORT : status;
}

/* Make a handle for the curve of this number. Of the loaded one, it has only the operations. */
static int turn_to(ecc_core *handle, const ecc_core *core, uint32_t number) {
  description found;
  int is_there = number == ECC_LOADED_CURVE ? core->loadable_bits != 0 : number < core->named_curves;
  int status = is_there ? describe(core->base, number, &found) : ECC_WRONG_CURVE;
  handle->entropy_words = core->entropy_words;
  blank(handle, core->base, core->random, core->limit);
  if (!status) adopt(handle, number, &found);
  return status;
}

int ecc_select_curve(ecc_core *handle, const ecc_core *core, uint32_t fingerprint) {
  int status = turn_to(handle, core, 0);
  while (!status && handle->curve != fingerprint) status = turn_to(handle, handle, handle->number + 1);
  return unless_failed(handle, !status && handle->number == ECC_LOADED_CURVE ? ECC_WRONG_CURVE : status);
}

/* A number of a curve's description, with its lowest word first. */
typedef struct {
  uint32_t words[ECC_MAX_LOADED_BITS / 32 + 1];
} number;
#define NUMBER_WORDS (sizeof(number) / 4)

/* Returns 0 if it does not fit. The writes are volatile so that no compiler calls memset. */
static int set_number(number *to, const uint8_t *bytes, size_t size) {
  volatile uint32_t *words = to->words;
  for (size_t i = 0; i < NUMBER_WORDS; i++) words[i] = 0;
  for (size_t i = 0; i < size; i++) {
    uint32_t byte = bytes[size - 1 - i];
    if (byte && i >= ECC_MAX_LOADED_BITS / 8) return 0;
    if (byte) words[i / 4] |= byte << 8 * (i % 4);
  }
  return 1;
}

static unsigned bits_of(const number *n) {
  unsigned bits = 32 * NUMBER_WORDS;
  while (bits && !(n->words[(bits - 1) / 32] >> (bits - 1) % 32 & 1)) bits--;
  return bits;
}

/* to += from, or with a `mask` of all ones, to -= from. Returns the carry. */
static uint32_t add_to(number *to, const number *from, uint32_t mask) {
  uint32_t carry = mask & 1;
  for (size_t i = 0; i < NUMBER_WORDS; i++) {
    uint32_t term = from->words[i] ^ mask, sum = to->words[i] + term;
    to->words[i] = sum + carry;
    carry = sum < term || to->words[i] < sum;
  }
  return carry;
}

/* 1 / m modulo 2^size, for an odd m. Each step clears the lowest bit of 1 - m * inverse. */
static void invert(number *inverse, const number *m, unsigned size) {
  number rest;
  set_number(inverse, NULL, 0);
  set_number(&rest, NULL, 0);
  rest.words[0] = 1;
  for (unsigned bit = 0; bit < size; bit++) {
    inverse->words[bit / 32] |= (rest.words[0] & 1) << bit % 32;
    if (rest.words[0] & 1) add_to(&rest, m, ALL_ONES);
    for (size_t i = 0; i < NUMBER_WORDS; i++)
      rest.words[i] = rest.words[i] >> 1 | (i + 1 < NUMBER_WORDS ? rest.words[i + 1] << 31 : 0);
  }
}

/* 2^(2 size) modulo m. */
static void square_radix(number *power, const number *m, unsigned size) {
  set_number(power, NULL, 0);
  power->words[0] = 1;
  for (unsigned bit = 0; bit < 2 * size; bit++) {
    add_to(power, power, 0);
    if (!add_to(power, m, ALL_ONES)) add_to(power, m, 0);
  }
}

/* The four numbers of one of the requests that load a curve. Returns the curve's size, in bits; or
 * 0 if a number is wider than that. */
static unsigned work_out(number part[4], const ecc_curve *curve, unsigned which) {
  number *n = &part[0], *p = &part[1], *h = &part[2], *points = &part[3];
  if (!set_number(n, curve->n, curve->bytes) || !set_number(p, curve->p, curve->bytes)) return 0;
  set_number(h, NULL, 0);
  set_number(points, NULL, 0);
  h->words[0] = curve->cofactor;
  for (unsigned bit = 32; bit--;) {
    add_to(points, points, 0);
    if (curve->cofactor >> bit & 1) add_to(points, n, 0);
  }
  unsigned size = bits_of(points) > bits_of(p) ? bits_of(points) : bits_of(p);
  size = (size + ECC_SIZE_STEP - 1) / ECC_SIZE_STEP * ECC_SIZE_STEP;
  if (size > ECC_MAX_LOADED_BITS || !curve->cofactor) return 0;
  if (which == 1) {
    const uint8_t *numbers[] = {curve->a, curve->b, curve->gx, curve->gy};
    for (unsigned i = 0; i < 4; i++)
      if (!set_number(&part[i], numbers[i], curve->bytes) || bits_of(&part[i]) > size) return 0;
  } else if (which == 2) { /* Each takes the place of a number that is no longer needed. */
    invert(&part[2], n, size);
    square_radix(&part[3], n, size);
    invert(&part[0], p, size);
    number radix;
    square_radix(&radix, p, size);
    set_number(&part[1], NULL, 0);
    add_to(&part[1], &radix, 0);
  }
  return size;
}

/* Ask for an operation that gives the handle, and keep that. */
static int take_handle(ecc_core *handle, uint32_t op, uint32_t fields) {
  uint8_t words[8];
  int status = then(handle, start(handle, op, fields, WORDS), WORDS, words);
  for (unsigned i = 0; !status && i < 4; i++) handle->handle = handle->handle << 8 | words[i];
  return status;
}

static int find_curve(ecc_core *handle) {
  int status = begin(handle, ANY_CURVE, ECC_OP_FIND_CURVE, NO_KEY);
  return status ? status : take_handle(handle, ECC_OP_FIND_CURVE, 0);
}

/* Read one of the four pairs of numbers that define the loaded curve. */
static int read_pair(ecc_core *handle, uint32_t pair, number found[2]) {
  uint8_t bytes[2 * ECC_MAX_LOADED_BITS / 8];
  set_sizes(handle, handle->loadable_bits, 0);
  int status = begin(handle, ANY_CURVE, ECC_OP_DESCRIBE_CURVE, NO_KEY);
  if (!status) start(handle, ECC_OP_DESCRIBE_CURVE, pair << ECC_COMMAND_INFINITY_SHIFT, POINT);
  status = then(handle, status, POINT, bytes);
  if (!status) set_number(&found[0], bytes, handle->field_bytes);
  if (!status) set_number(&found[1], bytes + handle->field_bytes, handle->field_bytes);
  return status;
}

static int differ(number *found, const number *wanted) {
  add_to(found, wanted, ALL_ONES);
  return bits_of(found) != 0;
}

/* Give a handle the sizes of the curve that is loaded. */
static int measure(ecc_core *handle) {
  static const uint8_t secp256k1[32] = ECC_ORDER_SECP256K1;
  number found[2];
  int status = read_pair(handle, 0, found);
  if (status) return status;
  unsigned order_bits = bits_of(&found[0]);
  set_sizes(handle, bits_of(&found[1]), order_bits);
  if (has(handle, ECC_OP_HASH))
    handle->hash_bytes = order_bits >= ECC_SHA512_FROM ? 64 : order_bits >= ECC_SHA384_FROM ? 48 : 32;
  set_number(&found[1], secp256k1, sizeof secp256k1);
  if (!differ(&found[0], &found[1])) handle->curve = ECC_CURVE_SECP256K1; /* for the lower s */
  return ECC_OK;
}

/* ECC_OK if this curve is the one that is loaded, and ECC_NO_CURVE if it is not. */
static int look_for(ecc_core *handle, const ecc_curve *curve) {
  number part[4], found[2];
  int status = find_curve(handle);
  for (uint32_t pair = 0; !status && pair < 4; pair++) {
    const number *wanted = &part[2 * (pair % 2)];
    work_out(part, curve, pair / 2);
    status = read_pair(handle, pair, found);
    if (!status && (differ(&found[0], &wanted[0]) || differ(&found[1], &wanted[1]))) status = ECC_NO_CURVE;
  }
  return status;
}

static uint32_t scatter(uint32_t word) {
  word += word << 10;
  word ^= word >> 6;
  word += word << 3;
  word ^= word >> 11;
  return word + (word << 15);
}

/* After a reset, handles count up from this word. So it has to lie far from any earlier one, even
 * with no `random`, for a curve that differs by one bit, or for the very next ticket. */
static uint32_t first_handle(const ecc_core *core, const ecc_curve *curve) {
  const uint8_t *const numbers[] = {curve->p, curve->a, curve->b, curve->gx, curve->gy, curve->n};
  uint32_t word = scatter(core->record.ticket) ^ (core->random ? core->random() : 0);
  for (size_t n = 0; n < 6; n++)
    for (size_t i = 0; i < curve->bytes; i++) word = scatter(word ^ numbers[n][i]);
  return word;
}

static int send_curve(ecc_core *handle, const ecc_curve *curve, int force) {
  static const uint32_t ops[] = {ECC_OP_BEGIN_CURVE, ECC_OP_CONTINUE_CURVE, ECC_OP_FINISH_CURVE};
  number part[4];
  int status = ECC_OK;
  for (uint32_t which = 0; !status && which < 3; which++) {
    uint32_t op = ops[which], words = work_out(part, curve, which) / 32;
    if ((status = begin(handle, ANY_CURVE, op, NO_KEY))) break;
    for (uint32_t n = 0; n < 4; n++)
      for (uint32_t i = 0; i < words; i++)
        ecc_write(handle->base, ECC_REG_X + n * (ECC_REG_Y - ECC_REG_X) + 4 * i, part[n].words[i]);
    if (which) {
      status = run(handle, op, 0, STEP);
      continue;
    }
    handle->handle = first_handle(handle, curve);
    status = take_handle(handle, op, force ? ECC_INFINITY_TO_REPLACE << ECC_COMMAND_INFINITY_SHIFT : 0);
  }
  return status;
}

int ecc_load_curve(ecc_core *handle, const ecc_core *core, const ecc_curve *curve, int force) {
  number part[4];
  int status = turn_to(handle, core, ECC_LOADED_CURVE);
  if (status) return status == ECC_WRONG_CURVE ? ECC_UNSUPPORTED : status;
  unsigned size = work_out(part, curve, 1);
  status = size && size <= handle->loadable_bits ? look_for(handle, curve) : ECC_BAD_CURVE;
  if (status == ECC_NO_CURVE) status = send_curve(handle, curve, force);
  return unless_failed(handle, status ? status : measure(handle));
}

int ecc_slot_curve(ecc_core *handle, const ecc_core *core, unsigned slot) {
  uint8_t words[8]; /* the use, and the curve's number */
  int status = turn_to(handle, core, 0);
  if (!status) status = begin_with_key(handle, ANY_CURVE, ECC_OP_DESCRIBE_SLOT, (ecc_key){NULL, slot});
  if (!status) start(handle, ECC_OP_DESCRIBE_SLOT, SLOT(slot), WORDS);
  status = then(handle, status, WORDS, words);
  if (!status) status = words[3] ? turn_to(handle, handle, words[7]) : ECC_BAD_KEY;
  if (!status && handle->number == ECC_LOADED_CURVE) {
    status = find_curve(handle);
    if (!status) status = measure(handle);
  }
  return unless_failed(handle, status);
}

/* ---- The second halves ---- */

void ecc_set_interrupt(const ecc_core *core, int enabled) {
  ecc_write(core->base, ECC_REG_CONTROL, enabled ? ECC_CONTROL_INTERRUPT_MASK : 0);
}

int ecc_is_done(const ecc_core *core) {
  uint32_t status = ecc_read(core->base, ECC_REG_STATUS);
  if (status & ECC_STATUS_DONE_MASK) return 1;
  /* A core that is neither busy nor done, while a command is awaited, has been reset. */
  return core->record.awaited != FORGOTTEN && !(status & ECC_STATUS_BUSY_MASK);
}

int ecc_finish(const ecc_core *core) {
  if (core->record.awaited == VERDICT) return finish_verdict(core);
  if (core->record.awaited == ACKNOWLEDGEMENT) return finish(core, ACKNOWLEDGEMENT, NULL);
  uint32_t ignored;
  int status = forget(core, settle(core, &ignored, 1));
  if (!status && core->operations) dismiss(core);
  return status ? status : ECC_NOT_FOUND;
}

int ecc_finish_coordinate(const ecc_core *core, uint8_t *x) {
  return then(core, check_scheme(core, WEIERSTRASS), COORDINATE, x);
}

int ecc_finish_point(const ecc_core *core, uint8_t *point) { return finish(core, POINT, point); }

int ecc_finish_signature(const ecc_core *core, uint8_t *signature) {
  return then(core, check_scheme(core, WEIERSTRASS), SIGNATURE, signature);
}

int ecc_finish_x25519(const ecc_core *core, uint8_t *secret) {
  return then(core, check_scheme(core, X25519), SECRET, secret);
}

/* ---- Points ---- */

int ecc_start_multiply(const ecc_core *core, const uint8_t *k, const uint8_t *point) {
  int status = begin(core, ANY_CURVE, ECC_OP_MULTIPLY, NO_KEY);
  if (status) return status;
  put(core, ECC_REG_K, k,
      core->order_bytes > core->field_bytes ? core->order_bytes : core->field_bytes);
  put_point(core, point);
  return start(core, ECC_OP_MULTIPLY, 0, POINT);
}

int ecc_multiply(const ecc_core *core, const uint8_t *k, const uint8_t *point, uint8_t *product) {
  return then(core, ecc_start_multiply(core, k, point), POINT, product);
}

/* A point that is NULL is infinity, but a doubling has no second one. */
static int start_on_points(const ecc_core *core, uint32_t op, const uint8_t *p, const uint8_t *q) {
  int status = begin(core, ANY_CURVE, op, NO_KEY);
  if (status) return status;
  if (p) put_point(core, p);
  if (q) put_second_point(core, q);
  uint32_t infinity = (p ? 0u : 1u) | (q || op == ECC_OP_DOUBLE ? 0u : 2u);
  return start(core, op, infinity << ECC_COMMAND_INFINITY_SHIFT, POINT);
}

int ecc_start_add(const ecc_core *core, const uint8_t *p, const uint8_t *q) {
  return start_on_points(core, ECC_OP_ADD, p, q);
}

int ecc_add(const ecc_core *core, const uint8_t *p, const uint8_t *q, uint8_t *sum) {
  return then(core, ecc_start_add(core, p, q), POINT, sum);
}

int ecc_start_subtract(const ecc_core *core, const uint8_t *p, const uint8_t *q) {
  return start_on_points(core, ECC_OP_SUBTRACT, p, q);
}

int ecc_subtract(const ecc_core *core, const uint8_t *p, const uint8_t *q, uint8_t *difference) {
  return then(core, ecc_start_subtract(core, p, q), POINT, difference);
}

int ecc_start_double(const ecc_core *core, const uint8_t *p) {
  return start_on_points(core, ECC_OP_DOUBLE, p, NULL);
}

int ecc_double(const ecc_core *core, const uint8_t *p, uint8_t *twice) {
  return then(core, ecc_start_double(core, p), POINT, twice);
}

int ecc_start_validate(const ecc_core *core, const uint8_t *point) {
  int status = begin(core, ANY_CURVE, ECC_OP_VALIDATE, NO_KEY);
  if (status) return status;
  put_point(core, point);
  return start(core, ECC_OP_VALIDATE, 0, ACKNOWLEDGEMENT);
}

int ecc_validate(const ecc_core *core, const uint8_t *point) {
  return then(core, ecc_start_validate(core, point), ACKNOWLEDGEMENT, NULL);
}

int ecc_start_decompress(const ecc_core *core, const uint8_t *x, int y_bit) {
  int status = begin(core, ANY_CURVE, ECC_OP_DECOMPRESS, NO_KEY);
  if (status) return status;
  put(core, ECC_REG_X, x, core->field_bytes);
  ecc_write(core->base, ECC_REG_Y, y_bit != 0);
  return start(core, ECC_OP_DECOMPRESS, 0, POINT);
}

int ecc_decompress(const ecc_core *core, const uint8_t *x, int y_bit, uint8_t *point) {
  return then(core, ecc_start_decompress(core, x, y_bit), POINT, point);
}

/* ---- ECDH and ECDSA ---- */

int ecc_start_public_key(const ecc_core *core, ecc_key key) {
  int status = begin_with_key(core, WEIERSTRASS, ECC_OP_PUBLIC_KEY, key);
  return status ? status : start(core, ECC_OP_PUBLIC_KEY, SLOT(key.slot), POINT);
}

int ecc_public_key(const ecc_core *core, ecc_key key, uint8_t *point) {
  return then(core, ecc_start_public_key(core, key), POINT, point);
}

int ecc_start_ecdh(const ecc_core *core, ecc_key key, const uint8_t *peer, int cofactor) {
  uint32_t op = cofactor ? ECC_OP_COFACTOR_ECDH : ECC_OP_ECDH;
  int status = begin_with_key(core, WEIERSTRASS, op, key);
  if (status) return status;
  put_point(core, peer);
  return start(core, op, SLOT(key.slot), COORDINATE);
}

int ecc_ecdh(const ecc_core *core, ecc_key key, const uint8_t *peer, int cofactor,
             uint8_t *secret) {
  return then(core, ecc_start_ecdh(core, key, peer, cofactor), COORDINATE, secret);
}

/* An empty digest would stand for 0, for which anyone can forge a signature. */
static int check_digest(const ecc_core *core, size_t digest_bytes) {
  return digest_bytes ? ECC_OK : forget(core, ECC_BAD_DATA);
}

int ecc_start_sign(const ecc_core *core, ecc_key key, const uint8_t *digest, size_t digest_bytes,
                   const uint8_t *nonce) {
  int status = check_digest(core, digest_bytes);
  if (!status) status = begin_with_key(core, WEIERSTRASS, ECC_OP_SIGN, key);
  if (status) return status;
  put_digest(core, ECC_REG_X2, digest, digest_bytes);
  put(core, ECC_REG_Y2, nonce, core->order_bytes);
  return start(core, ECC_OP_SIGN, SLOT(key.slot), SIGNATURE);
}

int ecc_sign(const ecc_core *core, ecc_key key, const uint8_t *digest, size_t digest_bytes,
             const uint8_t *nonce, uint8_t *signature) {
  return then(core, ecc_start_sign(core, key, digest, digest_bytes, nonce), SIGNATURE, signature);
}

/* `begin` for an operation on a digest and its signature, which this writes. */
static int begin_with_signature(const ecc_core *core, uint32_t op, const uint8_t *digest,
                                size_t digest_bytes, const uint8_t *signature) {
  int status = check_digest(core, digest_bytes);
  if (!status) status = begin(core, WEIERSTRASS, op, NO_KEY);
  if (!status) put_signature(core, digest, digest_bytes, signature);
  return status;
}

int ecc_start_verify(const ecc_core *core, const uint8_t *point, const uint8_t *digest,
                     size_t digest_bytes, const uint8_t *signature) {
  int status = begin_with_signature(core, ECC_OP_VERIFY, digest, digest_bytes, signature);
  if (status) return status;
  copy(record_of(core)->r, signature, core->order_bytes);
  put_point(core, point);
  return start(core, ECC_OP_VERIFY, 0, VERDICT);
}

int ecc_verify(const ecc_core *core, const uint8_t *point, const uint8_t *digest,
               size_t digest_bytes, const uint8_t *signature) {
  int status = ecc_start_verify(core, point, digest, digest_bytes, signature);
  return status ? status : finish_verdict(core);
}

/* ---- Recovery ---- */

int ecc_start_recover(const ecc_core *core, const uint8_t *digest, size_t digest_bytes,
                      const uint8_t *signature, unsigned recovery_id) {
  int status = begin_with_signature(core, ECC_OP_RECOVER, digest, digest_bytes, signature);
  if (status) return status;
  ecc_write(core->base, ECC_REG_X, recovery_id / 2);
  ecc_write(core->base, ECC_REG_Y, recovery_id % 2);
  return start(core, ECC_OP_RECOVER, 0, POINT);
}

int ecc_recover(const ecc_core *core, const uint8_t *digest, size_t digest_bytes,
                const uint8_t *signature, unsigned recovery_id, uint8_t *point) {
  int status = ecc_start_recover(core, digest, digest_bytes, signature, recovery_id);
  return then(core, status, POINT, point);
}

int ecc_recovery_id(const ecc_core *core, const uint8_t *point, const uint8_t *digest,
                    size_t digest_bytes, const uint8_t *signature, unsigned *recovery_id) {
  uint8_t found[2 * ECC_MAX_ORDER_BYTES];
  unsigned ids = 4; /* Two for each x that can give one r. */
  for (unsigned bits = core->order_bits; bits < core->field_bits && ids << 1; bits++) ids <<= 1;
  for (unsigned id = 0; id < ids; id++) {
    int status = ecc_recover(core, digest, digest_bytes, signature, id, found);
    if (status == ECC_BAD_SIGNATURE) continue;
    /* No finish may take the key of one id for the answer. */
    if (status) return forget(core, status == ECC_TIMEOUT ? ECC_CUT_SHORT : status);
    uint8_t differences = 0;
    for (size_t i = 0; i < 2 * core->field_bytes; i++) differences |= found[i] ^ point[i];
    if (differences) continue;
    *recovery_id = id;
    return ECC_OK;
  }
  return ECC_BAD_SIGNATURE;
}

/* ---- Signatures in DER ---- */

/* Some bytes that are yet to be read. */
typedef struct {
  const uint8_t *bytes;
  size_t size;
} span;

/* Take a DER element with this tag off the front, or return 0. No number needs a length of more
 * than two bytes, and DER allows no longer form than is needed. */
static int take_element(span *from, uint8_t tag, span *content) {
  if (from->size < 2 || from->bytes[0] != tag) return 0;
  size_t head = 2, size = from->bytes[1];
  if (size & 0x80) {
    head += size & 0x7f;
    if (head < 3 || head > 4 || head > from->size || !from->bytes[2]) return 0;
    size = head == 3 ? from->bytes[2] : (size_t)from->bytes[2] << 8 | from->bytes[3];
    if (size < 0x80) return 0;
  }
  if (size > from->size - head) return 0;
  content->bytes = from->bytes + head;
  content->size = size;
  from->bytes += head + size;
  from->size -= head + size;
  return 1;
}

/* Take an INTEGER that is not negative, is not padded, and fits in `most` bytes. */
static int take_number(span *from, size_t most, span *number) {
  if (!take_element(from, 0x02, number) || !number->size || number->bytes[0] & 0x80) return 0;
  if (number->size > 1 && !number->bytes[0]) {
    if (!(number->bytes[1] & 0x80)) return 0;
    number->bytes++;
    number->size--;
  }
  return number->size <= most;
}

int ecc_signature_from_der(const ecc_core *core, const uint8_t *der, size_t der_bytes,
                           uint8_t *signature) {
  span all = {der, der_bytes}, pair, r, s;
  size_t size = core->order_bytes;
  if (core->string_bytes) return ECC_WRONG_CURVE;
  if (!take_element(&all, 0x30, &pair) || all.size) return ECC_BAD_SIGNATURE;
  if (!take_number(&pair, size, &r) || !take_number(&pair, size, &s) || pair.size)
    return ECC_BAD_SIGNATURE;
  for (size_t i = 1; i <= size; i++) {
    signature[size - i] = i <= r.size ? r.bytes[r.size - i] : 0;
    signature[2 * size - i] = i <= s.size ? s.bytes[s.size - i] : 0;
  }
  return ECC_OK;
}

int ecc_signature_from_padded_der(const ecc_core *core, const uint8_t *field, size_t field_bytes,
                                  uint8_t *signature) {
  span padding = {field, field_bytes}, pair;
  if (core->string_bytes) return ECC_WRONG_CURVE;
  if (!take_element(&padding, 0x30, &pair)) return ECC_BAD_SIGNATURE;
  for (size_t i = 0; i < padding.size; i++)
    if (padding.bytes[i] != (padding.bytes[0] ? 0xff : 0)) return ECC_BAD_SIGNATURE;
  return ecc_signature_from_der(core, field, field_bytes - padding.size, signature);
}

/* The bytes of an element's tag and length. Unless `to` is NULL, they are written there. */
static size_t put_head(uint8_t *to, uint8_t tag, size_t size) {
  size_t head = size < 0x80 ? 2 : size < 0x100 ? 3 : 4;
  if (!to) return head;
  to[0] = tag;
  to[1] = (uint8_t)(0x80 + head - 2);
  if (head == 4) to[2] = (uint8_t)(size >> 8);
  to[head - 1] = (uint8_t)size;
  return head;
}

/* Write a number as a DER INTEGER. */
static size_t put_integer(uint8_t *to, const uint8_t *number, size_t size) {
  for (; size > 1 && !*number; size--) number++;
  size_t sign = *number >> 7, head = put_head(to, 0x02, sign + size);
  if (to) {
    to[head] = 0;
    copy(to + head + sign, number, size);
  }
  return head + sign + size;
}

int ecc_signature_to_der(const ecc_core *core, const uint8_t *signature, uint8_t *der,
                         size_t *der_bytes) {
  size_t size = core->order_bytes;
  if (core->string_bytes) return ECC_WRONG_CURVE;
  if (!core->operations) return ECC_NOT_FOUND;
  size_t r = put_integer(NULL, signature, size), s = put_integer(NULL, signature + size, size);
  size_t total = put_head(NULL, 0x30, r + s) + r + s;
  if (total > *der_bytes) return ECC_BAD_DATA;
  der += put_head(der, 0x30, r + s);
  put_integer(der, signature, size);
  put_integer(der + r, signature + size, size);
  *der_bytes = total;
  return ECC_OK;
}

/* ---- Points in SEC 1 ---- */

int ecc_point_to_sec1(const ecc_core *core, const uint8_t *point, int compressed, uint8_t *octets,
                      size_t *size) {
  size_t bytes = core->field_bytes, kept = compressed ? bytes : 2 * bytes;
  if (core->string_bytes) return ECC_WRONG_CURVE;
  if (!core->operations) return ECC_NOT_FOUND;
  if (compressed && core->is_binary) return ECC_UNSUPPORTED; /* y's bit takes a division. */
  if (1 + kept > *size) return ECC_BAD_DATA;
  octets[0] = compressed ? (uint8_t)(2 | (point[2 * bytes - 1] & 1)) : 4;
  copy(octets + 1, point, kept);
  *size = 1 + kept;
  return ECC_OK;
}

int ecc_point_from_sec1(const ecc_core *core, const uint8_t *octets, size_t size, uint8_t *point) {
  size_t bytes = core->field_bytes;
  if (core->string_bytes) return ECC_WRONG_CURVE;
  if (!core->operations) return ECC_NOT_FOUND;
  if (size == 1 + bytes && (octets[0] | 1) == 3)
    return ecc_decompress(core, octets + 1, octets[0] & 1, point);
  if (size != 1 + 2 * bytes || octets[0] != 4) return ECC_BAD_DATA;
  copy(point, octets + 1, 2 * bytes);
  return ECC_OK;
}

/* ---- Encryption ---- */

int ecc_start_embed(const ecc_core *core, const uint8_t *data) {
  int status = begin(core, ANY_CURVE, ECC_OP_EMBED, NO_KEY);
  if (status) return status;
  put(core, ECC_REG_X, data, core->field_bytes);
  return start(core, ECC_OP_EMBED, 0, POINT);
}

int ecc_embed(const ecc_core *core, const uint8_t *data, uint8_t *point) {
  return then(core, ecc_start_embed(core, data), POINT, point);
}

int ecc_start_extract(const ecc_core *core, const uint8_t *point) {
  int status = begin(core, ANY_CURVE, ECC_OP_EXTRACT, NO_KEY);
  if (status) return status;
  put_point(core, point);
  return start(core, ECC_OP_EXTRACT, 0, COORDINATE);
}

int ecc_extract(const ecc_core *core, const uint8_t *point, uint8_t *data) {
  return then(core, ecc_start_extract(core, point), COORDINATE, data);
}

/* Add a multiple of the first point to the second, or take it away. */
static int start_masking(const ecc_core *core, uint32_t op, ecc_key key, const uint8_t *first,
                         const uint8_t *second) {
  int status = begin_with_key(core, WEIERSTRASS, op, key);
  if (status) return status;
  put_point(core, first);
  put_second_point(core, second);
  return start(core, op, SLOT(key.slot), POINT);
}

int ecc_start_encrypt(const ecc_core *core, const uint8_t *nonce, const uint8_t *peer,
                      const uint8_t *message) {
  return start_masking(core, ECC_OP_ENCRYPT, (ecc_key){nonce, 0}, peer, message);
}

int ecc_encrypt(const ecc_core *core, const uint8_t *nonce, const uint8_t *peer,
                const uint8_t *message, uint8_t *masked) {
  return then(core, ecc_start_encrypt(core, nonce, peer, message), POINT, masked);
}

int ecc_start_decrypt(const ecc_core *core, ecc_key key, const uint8_t *ephemeral,
                      const uint8_t *masked) {
  return start_masking(core, ECC_OP_DECRYPT, key, ephemeral, masked);
}

int ecc_decrypt(const ecc_core *core, ecc_key key, const uint8_t *ephemeral, const uint8_t *masked,
                uint8_t *message) {
  return then(core, ecc_start_decrypt(core, key, ephemeral, masked), POINT, message);
}

/* ---- Slots ---- */

/* The command's fields for a slot that is to take a key. */
static uint32_t destination(unsigned slot) {
  uint32_t infinity = slot & ECC_REPLACE ? ECC_INFINITY_TO_REPLACE : 0;
  return SLOT(slot & ~ECC_REPLACE) | infinity << ECC_COMMAND_INFINITY_SHIFT;
}

static int load_key(const ecc_core *core, scheme curves, unsigned slot, const uint8_t *key,
                    int signing) {
  uint32_t op = signing ? ECC_OP_LOAD_SIGNING_KEY : ECC_OP_LOAD_KEY;
  int status = begin_in_slot(core, curves, op, slot, key);
  return status ? status : run(core, op, destination(slot), ACKNOWLEDGEMENT);
}

int ecc_load_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing) {
  return load_key(core, WEIERSTRASS, slot, key, signing);
}

int ecc_erase_slot(const ecc_core *core, unsigned slot) {
  int status = begin_with_key(core, ANY_CURVE, ECC_OP_ERASE_SLOT, (ecc_key){NULL, slot});
  return status ? status : run(core, ECC_OP_ERASE_SLOT, SLOT(slot), ACKNOWLEDGEMENT);
}

int ecc_clear(const ecc_core *core) {
  int status = begin(core, ANY_CURVE, ECC_OP_CLEAR, NO_KEY);
  return status ? status : run(core, ECC_OP_CLEAR, 0, ACKNOWLEDGEMENT);
}

static int use_of(const ecc_core *core, unsigned slot, uint8_t *use) {
  int status = begin_with_key(core, ANY_CURVE, ECC_OP_DESCRIBE_SLOT, (ecc_key){NULL, slot});
  if (!status) status = start(core, ECC_OP_DESCRIBE_SLOT, SLOT(slot), USE);
  return then(core, status, USE, use);
}

int ecc_list_slots(const ecc_core *core, uint8_t uses[1 + ECC_SLOTS]) {
  uint8_t found[1 + ECC_SLOTS];
  unsigned held = 0;
  found[0] = ECC_USE_EMPTY;
  for (unsigned slot = 1; slot <= ECC_SLOTS; slot++) {
    int status = use_of(core, slot, &found[slot]);
    if (status) return status;
    if (!held && found[slot] != ECC_USE_EMPTY) held = slot;
  }
  if (held) { /* A reset between two of those questions has emptied every slot. */
    uint8_t use;
    int status = use_of(core, held, &use);
    if (status || use != found[held]) return status ? status : ECC_NOT_FOUND;
  }
  copy(uses, found, sizeof found);
  return ECC_OK;
}

int ecc_can_sign(const ecc_core *core, unsigned slot, ecc_signer *signer) {
  uint8_t use;
  int status = use_of(core, slot, &use);
  if (status) return status;
  *signer = core->form == ECC_FORM_EDWARDS ? ECC_SIGNS_ED25519 : ECC_SIGNS_SEALED;
  if (use != ECC_USE_SIGNING) *signer = ECC_SIGNS_NOT;
  return ECC_OK;
}

/* ---- Messages ---- */

/* A message that is under way. Its name is the ticket of its first piece, and 0 before that. The
 * core refuses a piece of any other name, so no caller can continue or end another's message. */
typedef struct {
  scheme curves;
  uint32_t op, name;
} stream;

/* For an initialiser that is all constants, a compiler may call memcpy. */
static stream stream_of(scheme curves, uint32_t op, uint32_t name) {
  stream message;
  message.curves = curves;
  message.op = op;
  message.name = name;
  return message;
}

#define SPOILT ALL_ONES /* in place of a name, after a second start on the same ecc_core */

static uint32_t name_at_port(const ecc_core *core, const stream *message) {
  return message->name & (core->field_bits < 32 ? (1u << core->field_bits) - 1 : ALL_ONES);
}

/* Start a piece whose turn has been taken, with the fields that it has beside its data. */
static int start_piece(const ecc_core *core, stream *message, uint32_t fields,
                       const uint8_t *bytes, size_t size, result_kind kind) {
  if (!message->name) message->name = core->record.ticket;
  ecc_write(core->base, ECC_REG_Y, name_at_port(core, message));
  return start(core, message->op, fields | FLAG(NAMED) | put_data(core, bytes, size), kind);
}

/* Give a piece that has no data, and whose turn has been taken. More will follow. */
static int open_message(const ecc_core *core, stream *message, uint32_t fields) {
  return then(core, start_piece(core, message, fields | FLAG(MORE), NULL, 0, STEP), STEP, NULL);
}

/* Take a turn for a later piece of a message. */
static int resume(const ecc_core *core, const stream *message) {
  int status = begin(core, message->curves, message->op, NO_KEY);
  return !status && (!message->name || message->name == SPOILT) ? ECC_BAD_DATA : status;
}

#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
typedef uint32_t __attribute__((may_alias)) message_word;

/* Give whole pieces from aligned bytes to a message that has just taken one, and count them off.
 *
 * This loop is most of a boot's time. Between these commands the core is known to be idle and no
 * other caller's, so each needs only the next ticket, and a look at that and at its status. */
static int hurry(const ecc_core *core, const stream *message, const uint8_t **bytes, size_t *size) {
  volatile void *base = core->base;
  const size_t piece = core->hash_bytes;
  const uint32_t name = name_at_port(core, message), limit = core->limit;
  const uint32_t command = message->op << ECC_COMMAND_OP_SHIFT | FLAG(CONTINUES) | FLAG(MORE) |
                           FLAG(NAMED) | (uint32_t)piece << ECC_COMMAND_LENGTH_SHIFT |
                           core->number << ECC_COMMAND_CURVE_SHIFT;
  const uint32_t outcome = ECC_STATUS_BUSY_MASK | ECC_STATUS_DONE_MASK | ECC_STATUS_CODE_MASK;
  if ((uintptr_t)*bytes % 4 || core->number == ECC_LOADED_CURVE) return ECC_OK;
  if (*size <= piece) return ECC_OK;
  const uint8_t *from = *bytes, *const last = from + (*size - piece); /* the final piece's, at the earliest */
  uint32_t ticket = newest, ahead[8];
  if (ticket >= ALL_ONES - 1 || *size / 32 >= ALL_ONES - 1 - ticket) return ECC_OK;
#define WORD(i) ((const volatile message_word *)(const void *)from)[i]
#define READ_AHEAD(i) ahead[i] = WORD(i)
#define PUT_AHEAD(i) ecc_write(base, ECC_REG_DATA + 4 * (i), ahead[i])
#define PUT_WORD(i) ecc_write(base, ECC_REG_DATA + 4 * (i), WORD(i))
#define FOUR(step, i) step(i), step(i + 1), step(i + 2), step(i + 3)
  FOUR(READ_AHEAD, 0), FOUR(READ_AHEAD, 4);
  do {
    ecc_write(base, ECC_REG_TICKET, ++ticket);
    ecc_write(base, ECC_REG_Y, name);
    FOUR(PUT_AHEAD, 0), FOUR(PUT_AHEAD, 4);
    if (piece > 32) {
      FOUR(PUT_WORD, 8);
      if (piece > 48) FOUR(PUT_WORD, 12);
    }
    ecc_write(base, ECC_REG_COMMAND, command);
    from += piece;
    if (from < last) FOUR(READ_AHEAD, 0), FOUR(READ_AHEAD, 4); /* while the core works */
    uint32_t word, polls = 0;
    do word = ecc_read(base, ECC_REG_STATUS);
    while ((word & outcome) == ECC_STATUS_BUSY_MASK && ++polls != limit);
    if ((word & outcome) != ECC_STATUS_DONE_MASK || ecc_read(base, ECC_REG_TICKET) != ticket) {
      record_of(core)->ticket = newest = ticket;
      if (limit && polls == limit) return ECC_CUT_SHORT;
      record_of(core)->awaited = STEP;
      int status = finish(core, STEP, NULL); /* That says what is wrong. */
      return status ? status : ECC_NOT_FOUND;
    }
  } while (from < last);
  record_of(core)->ticket = newest = ticket;
  *size -= (size_t)(from - *bytes);
  *bytes = from;
  return ECC_OK;
}
#else
#define hurry(core, message, bytes, size) ECC_OK
#endif

/* Add bytes to an open message, in as many commands as they need. */
static int extend(const ecc_core *core, stream *message, const uint8_t *bytes, size_t size) {
  for (;;) {
    int status = resume(core, message), is_last = size <= core->hash_bytes;
    if (status) return status;
    start_piece(core, message, FLAG(CONTINUES) | FLAG(MORE), bytes,
                is_last ? size : core->hash_bytes, STEP);
    status = finish(core, STEP, NULL);
    if (status || is_last) return status;
    bytes += core->hash_bytes;
    size -= core->hash_bytes;
    if ((status = hurry(core, message, &bytes, &size))) return status;
  }
}

static int start_closing(const ecc_core *core, stream *message, result_kind kind) {
  int status = resume(core, message);
  return status ? status : start_piece(core, message, FLAG(CONTINUES), NULL, 0, kind);
}

/* The next three keep a message's name in the ecc_core, between a caller's calls. */

static int claim(const ecc_core *core, uint32_t *name) {
  if (!*name) return ECC_OK;
  *name = SPOILT;
  return forget(core, ECC_IN_USE);
}

static int keep_unless_failed(uint32_t *name, const stream *message, int status) {
  *name = status ? 0 : message->name;
  return status;
}

static stream release(uint32_t *name, scheme curves, uint32_t op) {
  stream message = stream_of(curves, op, *name);
  *name = 0;
  return message;
}

void ecc_abandon(const ecc_core *core) { record_of(core)->hashing = record_of(core)->verifying = 0; }

/* Give a whole message, whose turn has been taken, and start its last piece. */
static int start_reading(const ecc_core *core, stream *message, uint32_t fields,
                         const uint8_t *bytes, size_t size, result_kind kind) {
  int status = open_message(core, message, fields);
  if (!status) status = extend(core, message, bytes, size);
  return status ? status : start_closing(core, message, kind);
}

/* The operation for a digest of so many bytes. */
static uint32_t hash_op(const ecc_core *core, size_t bytes) {
  if (bytes == core->hash_bytes) return ECC_OP_HASH;
  return bytes == 32 ? ECC_OP_SHA256 : bytes == 48 ? ECC_OP_SHA384 : ECC_OP_SHA512;
}

static size_t digest_bytes_of(const ecc_core *core, uint32_t op) {
  if (op == ECC_OP_HASH) return core->hash_bytes;
  return op == ECC_OP_SHA256 ? 32 : op == ECC_OP_SHA384 ? 48 : 64;
}

static int begin_hash(const ecc_core *core, const stream *message, size_t digest_bytes) {
  if (digest_bytes_of(core, message->op) != digest_bytes) return forget(core, ECC_UNSUPPORTED);
  return begin(core, ANY_CURVE, message->op, NO_KEY);
}

static int finish_hash(const ecc_core *core, const stream *message, int status, uint8_t *digest) {
  record_of(core)->digest_bytes = (uint32_t)digest_bytes_of(core, message->op);
  return then(core, status, DIGEST, digest);
}

int ecc_sha2(const ecc_core *core, size_t digest_bytes, const uint8_t *bytes, size_t size,
             uint8_t *digest) {
  stream message = stream_of(ANY_CURVE, hash_op(core, digest_bytes), 0);
  int status = begin_hash(core, &message, digest_bytes);
  if (!status) status = start_reading(core, &message, 0, bytes, size, DIGEST);
  return finish_hash(core, &message, status, digest);
}

int ecc_hash(const ecc_core *core, const uint8_t *bytes, size_t size, uint8_t *digest) {
  return ecc_sha2(core, core->hash_bytes, bytes, size, digest);
}

int ecc_sha2_start(const ecc_core *core, size_t digest_bytes) {
  stream message = stream_of(ANY_CURVE, hash_op(core, digest_bytes), 0);
  uint32_t *name = &record_of(core)->hashing;
  int status = claim(core, name);
  if (status) return status;
  record_of(core)->hash_op = message.op;
  status = begin_hash(core, &message, digest_bytes);
  return keep_unless_failed(name, &message, status ? status : open_message(core, &message, 0));
}

int ecc_hash_start(const ecc_core *core) { return ecc_sha2_start(core, core->hash_bytes); }

int ecc_hash_update(const ecc_core *core, const uint8_t *piece, size_t size) {
  uint32_t *name = &record_of(core)->hashing;
  stream message = stream_of(ANY_CURVE, core->record.hash_op, *name);
  return keep_unless_failed(name, &message, extend(core, &message, piece, size));
}

int ecc_hash_finish(const ecc_core *core, uint8_t *digest) {
  stream message = release(&record_of(core)->hashing, ANY_CURVE, core->record.hash_op);
  return finish_hash(core, &message, start_closing(core, &message, DIGEST), digest);
}

/* ---- Sealed keys ---- */

static int seed(const ecc_core *core, result_kind kind) {
  int status = begin(core, ANY_CURVE, ECC_OP_SEED, NO_KEY);
  return status ? status : run(core, ECC_OP_SEED, put_random_data(core), kind);
}

int ecc_seed(const ecc_core *core) { return seed(core, ACKNOWLEDGEMENT); }

static uint32_t sealed(scheme curves, unsigned slot, int signing) {
  if (curves == BIP340) return destination(slot) | FLAG(TO_SEAL_FOR_BIP340);
  return destination(slot) | (signing ? FLAG(SIGNING) : 0);
}

static int seal_key(const ecc_core *core, scheme curves, unsigned slot, const uint8_t *key,
                    int signing) {
  int status = begin_in_slot(core, curves, ECC_OP_SEAL_KEY, slot, key);
  return status ? status : run(core, ECC_OP_SEAL_KEY, sealed(curves, slot, signing),
                               ACKNOWLEDGEMENT);
}

int ecc_seal_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing) {
  return seal_key(core, WEIERSTRASS, slot, key, signing);
}

static result_kind public_kind(scheme curves) {
  return curves == WEIERSTRASS ? POINT : curves == BIP340 ? NUMBER : STRING;
}

static int start_generating(const ecc_core *core, scheme curves, unsigned slot, int signing) {
  int status = begin_in_slot(core, curves, ECC_OP_GENERATE_KEY, slot, NULL);
  if (status) return status;
  uint32_t fields = sealed(curves, slot, signing) | put_random_data(core);
  return start(core, ECC_OP_GENERATE_KEY, fields, public_kind(curves));
}

int ecc_start_generate_key(const ecc_core *core, unsigned slot, int signing) {
  return start_generating(core, WEIERSTRASS, slot, signing);
}

int ecc_generate_key(const ecc_core *core, unsigned slot, int signing, uint8_t *point) {
  return then(core, ecc_start_generate_key(core, slot, signing), POINT, point);
}

static int start_deriving(const ecc_core *core, scheme curves, unsigned slot, const uint8_t *label,
                          size_t label_bytes, int signing) {
  int status = begin_in_slot(core, curves, ECC_OP_DERIVE_KEY, slot, NULL);
  if (status) return status;
  if (label_bytes > core->hash_bytes) return ECC_BAD_DATA;
  uint32_t fields = sealed(curves, slot, signing) | put_data(core, label, label_bytes);
  return start(core, ECC_OP_DERIVE_KEY, fields, public_kind(curves));
}

int ecc_start_derive_key(const ecc_core *core, unsigned slot, const uint8_t *label,
                         size_t label_bytes, int signing) {
  return start_deriving(core, WEIERSTRASS, slot, label, label_bytes, signing);
}

int ecc_derive_key(const ecc_core *core, unsigned slot, const uint8_t *label, size_t label_bytes,
                   int signing, uint8_t *point) {
  return then(core, ecc_start_derive_key(core, slot, label, label_bytes, signing), POINT, point);
}

int ecc_start_sign_sealed(const ecc_core *core, unsigned slot, const uint8_t *digest,
                          size_t digest_bytes, int deterministic) {
  int status = check_digest(core, digest_bytes);
  if (!status) status = begin_with_key(core, WEIERSTRASS, ECC_OP_SIGN_SEALED, (ecc_key){NULL, slot});
  if (status) return status;
  put_digest(core, ECC_REG_X2, digest, digest_bytes);
  uint32_t fields = SLOT(slot) | (deterministic ? FLAG(DETERMINISTIC) : 0);
  return start(core, ECC_OP_SIGN_SEALED, fields, SIGNATURE);
}

int ecc_sign_sealed(const ecc_core *core, unsigned slot, const uint8_t *digest, size_t digest_bytes,
                    int deterministic, uint8_t *signature) {
  int status = ECC_OK;
  for (int seeded = 0; !status; seeded = 1) {
    status = ecc_start_sign_sealed(core, slot, digest, digest_bytes, deterministic);
    status = then(core, status, SIGNATURE, signature);
    if (status != ECC_NO_ENTROPY || seeded) break;
    status = seed(core, STEP); /* A reset or a clear leaves the generator unseeded. */
  }
  return status;
}

/* ---- Many signatures, through the bus's queue ---- */

/* While a job has this status, it has yet to be sent or to be answered. */
#define OPEN ECC_CUT_SHORT

/* The jobs of one call: either of these. */
typedef struct {
  ecc_verify_job *verifications;
  ecc_sign_job *signatures;
  size_t count;
} job_list;

static int *status_of(const job_list *jobs, size_t i) {
  return jobs->signatures ? &jobs->signatures[i].status : &jobs->verifications[i].status;
}

/* The first open job from this one on, or the count if there is none. */
static size_t next_open(const job_list *jobs, size_t i) {
  while (i < jobs->count && *status_of(jobs, i) != OPEN) i++;
  return i;
}

static uint32_t signing_op(const ecc_sign_job *job) {
  return job->key.slot && !job->nonce ? ECC_OP_SIGN_SEALED : ECC_OP_SIGN;
}

/* Write a job's operands, and return its command. */
static uint32_t put_job(const ecc_core *core, const job_list *jobs, size_t i) {
  if (!jobs->signatures) {
    const ecc_verify_job *job = &jobs->verifications[i];
    put_signature(core, job->digest, job->digest_bytes, job->signature);
    put_point(core, job->point);
    return ECC_OP_VERIFY;
  }
  const ecc_sign_job *job = &jobs->signatures[i];
  if (job->key.bytes) put(core, ECC_REG_K, job->key.bytes, core->order_bytes);
  put_digest(core, ECC_REG_X2, job->digest, job->digest_bytes);
  if (job->nonce) put(core, ECC_REG_Y2, job->nonce, core->order_bytes);
  return signing_op(job) | SLOT(job->key.slot);
}

static int take_result(const ecc_core *core, uint32_t word, const job_list *jobs, size_t i) {
  uint8_t given[ECC_MAX_ORDER_BYTES];
  if (jobs->signatures) return collect(core, word, SIGNATURE, jobs->signatures[i].signature);
  int status = collect(core, word, VERDICT, given);
  return status ? status : judge(core, given, jobs->verifications[i].signature);
}

/* Send the open jobs as soon as the core takes them, and give each its result.
 *
 * Results are told apart only by their order, so a reset must not go unnoticed. Each ticket is
 * checked after the next job's operands are written, and only then replaced. A reset before that
 * check fails it. One after it takes those operands, so the very next result is ECC_FAULT. */
static int run_queue(const ecc_core *core, const job_list *jobs) {
  size_t oldest = next_open(jobs, 0), unsent = oldest;
  uint32_t word = ecc_read(core->base, ECC_REG_STATUS), left = core->limit;
  uint32_t queue = word & ECC_STATUS_QUEUES_MASK ? ECC_COMMAND_QUEUE_MASK : 0;
  if (oldest == jobs->count) return ECC_OK;
  if (word & (ECC_STATUS_BUSY_MASK | ECC_STATUS_DONE_MASK | ECC_STATUS_OWES_MASK)) {
    int status = start_afresh(core);
    if (status) return status;
  }
  uint32_t dropped = dropped_results;
  for (int has_sent = 0; oldest < jobs->count;) {
    word = ecc_read(core->base, ECC_REG_STATUS);
    if (word == ALL_ONES || dropped != dropped_results) return ECC_NOT_FOUND;
    if (!(word & ECC_STATUS_BUSY_MASK) && unsent < jobs->count && (queue || unsent == oldest)) {
      uint32_t command = put_job(core, jobs, unsent);
      if (has_sent && !holds_ticket(core)) return ECC_NOT_FOUND;
      draw_ticket(core);
      start(core, command, queue, FORGOTTEN);
      unsent = next_open(jobs, unsent + 1);
      has_sent = 1;
    } else if (word & ECC_STATUS_DONE_MASK && has_sent) {
      int status = take_result(core, word, jobs, oldest);
      if (status < 0 || status == ECC_FAULT) return status;
      *status_of(jobs, oldest) = status;
      oldest = next_open(jobs, oldest + 1);
    } else {
      if (has_sent && !holds_ticket(core)) return ECC_NOT_FOUND;
      if (core->limit && !--left) return ECC_CUT_SHORT;
      continue;
    }
    left = core->limit;
  }
  return ECC_OK;
}

/* Give the jobs that are still open this error, and return the first status that is not ECC_OK. */
static int close_jobs(const ecc_core *core, const job_list *jobs, int error) {
  int first = ECC_OK;
  for (size_t i = 0; i < jobs->count; i++) {
    if (error && *status_of(jobs, i) == OPEN) *status_of(jobs, i) = error;
    if (!first) first = *status_of(jobs, i);
  }
  return forget(core, jobs->count ? first : ECC_BAD_DATA);
}

int ecc_verify_many(const ecc_core *core, ecc_verify_job *jobs, size_t count) {
  job_list list = {jobs, NULL, count};
  for (size_t i = 0; i < count; i++) {
    int status = check_request(core, WEIERSTRASS, ECC_OP_VERIFY, NO_KEY);
    if (!status) status = check_digest(core, jobs[i].digest_bytes);
    jobs[i].status = status ? status : OPEN;
  }
  return close_jobs(core, &list, run_queue(core, &list));
}

int ecc_sign_many(const ecc_core *core, ecc_sign_job *jobs, size_t count) {
  job_list list = {NULL, jobs, count};
  for (size_t i = 0; i < count; i++) {
    int status = check_request(core, WEIERSTRASS, signing_op(&jobs[i]), jobs[i].key);
    if (!status && !jobs[i].key.bytes && !jobs[i].key.slot) status = ECC_BAD_KEY;
    if (!status && !jobs[i].key.slot && !jobs[i].nonce) status = ECC_BAD_NONCE;
    if (!status) status = check_digest(core, jobs[i].digest_bytes);
    jobs[i].status = status ? status : OPEN;
  }
  int error = run_queue(core, &list), is_unseeded = 0;
  for (size_t i = 0; !error && i < count; i++) {
    if (jobs[i].status != ECC_NO_ENTROPY) continue;
    jobs[i].status = OPEN;
    is_unseeded = 1;
  }
  if (is_unseeded) error = seed(core, STEP);
  return close_jobs(core, &list, error ? error : run_queue(core, &list));
}

/* ---- X25519 and Ed25519 ---- */

static scheme scheme_for(int signing) { return signing ? ED25519 : X25519; }

static int public_string(const ecc_core *core, scheme curves, ecc_key key, uint8_t *public_key) {
  int status = begin_with_key(core, curves, ECC_OP_PUBLIC_KEY, key);
  if (!status) status = start(core, ECC_OP_PUBLIC_KEY, SLOT(key.slot), public_kind(curves));
  return then(core, status, public_kind(curves), public_key);
}

/* `public_string`, if a slot has this use. The core would answer for another scheme's key too. */
static int public_string_for(const ecc_core *core, scheme curves, uint8_t wanted, ecc_key key,
                             uint8_t *public_key) {
  if (key.slot && !check_scheme(core, curves)) {
    uint8_t use;
    int status = use_of(core, key.slot, &use);
    if (status || use != wanted) return status ? status : ECC_BAD_KEY;
  }
  return public_string(core, curves, key, public_key);
}

static int start_x25519(const ecc_core *core, ecc_key key, const uint8_t *peer, result_kind kind) {
  int status = begin_with_key(core, X25519, ECC_OP_ECDH, key);
  if (status) return status;
  put_string(core, ECC_REG_X, peer, core->string_bytes);
  return start(core, ECC_OP_ECDH, SLOT(key.slot), kind);
}

int ecc_start_x25519(const ecc_core *core, ecc_key key, const uint8_t *peer) {
  return start_x25519(core, key, peer, SECRET);
}

int ecc_x25519(const ecc_core *core, ecc_key key, const uint8_t *peer, uint8_t *secret) {
  return then(core, ecc_start_x25519(core, key, peer), SECRET, secret);
}

int ecc_x25519_public_key(const ecc_core *core, ecc_key key, uint8_t *public_key) {
  static const uint8_t base[32] = {9};
  int status = check_scheme(core, X25519);
  if (status) return forget(core, status);
  if (core->form == ECC_FORM_MONTGOMERY && has(core, ECC_OP_PUBLIC_KEY))
    return public_string(core, X25519, key, public_key);
  if (ecc_check_curve(core, ECC_CURVE_X25519) && ecc_check_curve(core, ECC_CURVE_ED25519))
    return forget(core, ECC_UNSUPPORTED); /* Another curve has another base point. */
  return then(core, start_x25519(core, key, base, STRING), STRING, public_key);
}

int ecc_ed25519_public_key(const ecc_core *core, ecc_key key, uint8_t *public_key) {
  return public_string_for(core, ED25519, ECC_USE_SIGNING, key, public_key);
}

/* The name of this signing's message; or 0 if an error has ended it, or another has begun since. */
static uint32_t name_of(const ecc_core *core, const ecc_signing *signing) {
  return signing->name == core->record.signing ? signing->name : 0;
}

int ecc_ed25519_sign_start(const ecc_core *core, ecc_signing *signing, ecc_key key) {
  stream message = stream_of(ED25519, ECC_OP_SIGN, 0);
  signing->op = ECC_OP_SIGN;
  int status = begin_with_key(core, ED25519, ECC_OP_SIGN, key);
  if (!status) status = open_message(core, &message, SLOT(key.slot));
  signing->name = message.name;
  return keep_unless_failed(&record_of(core)->signing, &message, status);
}

int ecc_ed25519_sign_update(const ecc_core *core, const ecc_signing *signing, const uint8_t *piece,
                            size_t size) {
  uint32_t op = signing->op == ECC_OP_SIGN ? ECC_OP_SIGN : ECC_OP_SIGN_AGAIN;
  stream message = stream_of(ED25519, op, name_of(core, signing));
  int status = extend(core, &message, piece, size);
  /* After a failure the core may hold a part of the piece, so the signing ends. */
  if (status && name_of(core, signing)) record_of(core)->signing = 0;
  return status;
}

int ecc_ed25519_sign_rewind(const ecc_core *core, ecc_signing *signing) {
  stream message = stream_of(ED25519, ECC_OP_SIGN, name_of(core, signing));
  int status = then(core, start_closing(core, &message, STRING), STRING, signing->commitment);
  message.op = signing->op = ECC_OP_SIGN_AGAIN;
  if (!status) status = resume(core, &message);
  if (!status) status = open_message(core, &message, 0);
  return keep_unless_failed(&signing->name, &message, status);
}

int ecc_ed25519_sign_finish(const ecc_core *core, const ecc_signing *signing, uint8_t *signature) {
  stream message = stream_of(ED25519, ECC_OP_SIGN_AGAIN, name_of(core, signing));
  int status = start_closing(core, &message, STRING);
  status = then(core, status, STRING, signature + core->string_bytes);
  if (!status) copy(signature, signing->commitment, core->string_bytes);
  return status;
}

int ecc_ed25519_sign(const ecc_core *core, ecc_key key, const uint8_t *message, size_t size,
                     uint8_t *signature) {
  ecc_signing signing;
  int status = ecc_ed25519_sign_start(core, &signing, key);
  if (!status) status = ecc_ed25519_sign_update(core, &signing, message, size);
  if (!status) status = ecc_ed25519_sign_rewind(core, &signing);
  if (!status) status = ecc_ed25519_sign_update(core, &signing, message, size);
  return status ? status : ecc_ed25519_sign_finish(core, &signing, signature);
}

static int open_verification(const ecc_core *core, stream *message, const uint8_t *public_key,
                             const uint8_t *signature) {
  size_t size = core->string_bytes;
  int status = begin(core, ED25519, ECC_OP_VERIFY, NO_KEY);
  if (status) return status;
  copy(record_of(core)->r, signature, size);
  put_string(core, ECC_REG_X, public_key, size);
  put_string(core, ECC_REG_X2, signature, size);
  put_string(core, ECC_REG_Y2, signature + size, size);
  return open_message(core, message, 0);
}

int ecc_ed25519_verify_start(const ecc_core *core, const uint8_t *public_key,
                             const uint8_t *signature) {
  stream message = stream_of(ED25519, ECC_OP_VERIFY, 0);
  uint32_t *name = &record_of(core)->verifying;
  int status = claim(core, name);
  if (status) return status;
  status = open_verification(core, &message, public_key, signature);
  return keep_unless_failed(name, &message, status);
}

int ecc_ed25519_verify_update(const ecc_core *core, const uint8_t *piece, size_t size) {
  uint32_t *name = &record_of(core)->verifying;
  stream message = stream_of(ED25519, ECC_OP_VERIFY, *name);
  return keep_unless_failed(name, &message, extend(core, &message, piece, size));
}

int ecc_start_ed25519_verdict(const ecc_core *core) {
  stream message = release(&record_of(core)->verifying, ED25519, ECC_OP_VERIFY);
  return start_closing(core, &message, VERDICT);
}

int ecc_ed25519_verify_finish(const ecc_core *core) {
  int status = ecc_start_ed25519_verdict(core);
  return status ? status : finish_verdict(core);
}

int ecc_ed25519_verify(const ecc_core *core, const uint8_t *public_key, const uint8_t *bytes,
                       size_t size, const uint8_t *signature) {
  stream message = stream_of(ED25519, ECC_OP_VERIFY, 0);
  int status = open_verification(core, &message, public_key, signature);
  if (!status) status = extend(core, &message, bytes, size);
  if (!status) status = start_closing(core, &message, VERDICT);
  return status ? status : finish_verdict(core);
}

int ecc_25519_load_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing) {
  return load_key(core, scheme_for(signing), slot, key, signing);
}

int ecc_25519_seal_key(const ecc_core *core, unsigned slot, const uint8_t *key, int signing) {
  return seal_key(core, scheme_for(signing), slot, key, signing);
}

int ecc_25519_generate_key(const ecc_core *core, unsigned slot, int signing, uint8_t *public_key) {
  return then(core, start_generating(core, scheme_for(signing), slot, signing), STRING, public_key);
}

int ecc_25519_derive_key(const ecc_core *core, unsigned slot, const uint8_t *label,
                         size_t label_bytes, int signing, uint8_t *public_key) {
  int status = start_deriving(core, scheme_for(signing), slot, label, label_bytes, signing);
  return then(core, status, STRING, public_key);
}

/* ---- BIP 340 ---- */

int ecc_bip340_public_key(const ecc_core *core, ecc_key key, uint8_t *public_key) {
  return public_string_for(core, BIP340, ECC_USE_BIP340, key, public_key);
}

int ecc_bip340_sign(const ecc_core *core, ecc_key key, const uint8_t *bytes, size_t size,
                    const uint8_t *aux, uint8_t *signature) {
  uint8_t r[32];
  stream message = stream_of(BIP340, ECC_OP_BIP340_SIGN, 0);
  int status = begin_with_key(core, BIP340, message.op, key);
  if (status) return status;
  if (aux) put(core, ECC_REG_X2, aux, core->order_bytes);
  for (uint32_t i = 0; !aux && i < core->order_bytes; i += 4) {
    uint32_t room = core->order_bytes < 4 ? (1u << core->order_bits) - 1 : ALL_ONES;
    ecc_write(core->base, ECC_REG_X2 + i, core->random ? core->random() & room : 0);
  }
  status = start_reading(core, &message, SLOT(key.slot), bytes, size, NUMBER);
  status = then(core, status, NUMBER, r);
  message.op = ECC_OP_BIP340_SIGN_AGAIN;
  if (!status) status = resume(core, &message);
  if (!status) status = start_reading(core, &message, 0, bytes, size, NUMBER);
  status = then(core, status, NUMBER, signature + core->order_bytes);
  if (!status) copy(signature, r, core->order_bytes);
  return status;
}

int ecc_bip340_verify(const ecc_core *core, const uint8_t *public_key, const uint8_t *bytes,
                      size_t size, const uint8_t *signature) {
  stream message = stream_of(WEIERSTRASS, ECC_OP_BIP340_VERIFY, 0);
  int status = begin(core, WEIERSTRASS, message.op, NO_KEY);
  if (status) return status;
  copy(record_of(core)->r, signature, core->order_bytes);
  put(core, ECC_REG_X, public_key, core->field_bytes);
  put_second_point(core, signature);
  status = start_reading(core, &message, 0, bytes, size, VERDICT);
  return status ? status : finish_verdict(core);
}

int ecc_bip340_seal_key(const ecc_core *core, unsigned slot, const uint8_t *key) {
  return seal_key(core, BIP340, slot, key, 0);
}

int ecc_bip340_generate_key(const ecc_core *core, unsigned slot, uint8_t *public_key) {
  return then(core, start_generating(core, BIP340, slot, 0), NUMBER, public_key);
}

int ecc_bip340_derive_key(const ecc_core *core, unsigned slot, const uint8_t *label,
                          size_t label_bytes, uint8_t *public_key) {
  return then(core, start_deriving(core, BIP340, slot, label, label_bytes, 0), NUMBER, public_key);
}
