/* A PKCS #11 module that passes each call to `ecc-core agent`, which has the token.
 *
 * A message is its length in four bytes, and then fields, each after its own length likewise. A
 * request's first field is the function's name, and a reply's its CK_RV. Both ends are on one
 * machine, so a CK_ULONG or a structure goes as it lies in memory.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef unsigned long number; /* CK_ULONG, and every type that is one */
typedef struct {
  number type;
  void *value;
  number size;
} typed_value; /* CK_ATTRIBUTE, and CK_MECHANISM */
typedef struct {
  number kdf, shared_size;
  void *shared;
  number public_size;
  void *public_key;
} ecdh_parameters;
typedef struct {
  unsigned char is_prehashed;
  number context_size;
  void *context;
} eddsa_parameters;

enum { CKM_ECDH1_DERIVE = 0x1050, CKM_EDDSA = 0x1057 };
enum {
  CKR_OK = 0,
  CKR_ARGUMENTS_BAD = 7,
  CKR_DATA_LEN_RANGE = 0x21,
  CKR_DEVICE_ERROR = 0x30,
  CKR_FUNCTION_NOT_SUPPORTED = 0x54,
  CKR_MECHANISM_PARAM_INVALID = 0x71,
  CKR_BUFFER_TOO_SMALL = 0x150,
  CKR_CRYPTOKI_NOT_INITIALIZED = 0x190,
  CKR_CRYPTOKI_ALREADY_INITIALIZED = 0x191,
};
#define UNAVAILABLE (~(number)0)

/* ---- Messages ---- */

/* Room for the longest message is set aside once. Only the pages that are used take memory. */
static unsigned char message[4 + LONGEST_MESSAGE];
static size_t used, place;
static number fault; /* the first thing that went wrong with this message */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int connection = -1;
static pid_t owner; /* A child of the process has to initialise again, and gets its own sessions. */

static void put_length(unsigned char *to, size_t size) {
  for (int i = 0; i < 4; i++) to[i] = (unsigned char)(size >> (24 - 8 * i));
}

static size_t length_at(const unsigned char *from) {
  return (size_t)from[0] << 24 | (size_t)from[1] << 16 | (size_t)from[2] << 8 | from[3];
}

static void fail(number reason) { fault = fault ? fault : reason; }

static void put(const void *bytes, size_t size) {
  if (size && !bytes) fail(CKR_ARGUMENTS_BAD);
  if (size > LONGEST_MESSAGE || used + 4 + size > sizeof message) fail(CKR_DATA_LEN_RANGE);
  if (fault) return;
  put_length(message + used, size);
  if (size) memcpy(message + used + 4, bytes, size);
  used += 4 + size;
}

static void put_number(number value) { put(&value, sizeof value); }

/* Of the parameters, the token takes only a peer's public key. */
static void put_mechanism(const typed_value *mechanism) {
  if (!mechanism) {
    fail(CKR_ARGUMENTS_BAD);
    return;
  }
  const ecdh_parameters *ecdh = mechanism->value;
  const eddsa_parameters *eddsa = mechanism->value;
  int is_ecdh = mechanism->type == CKM_ECDH1_DERIVE;
  if (is_ecdh && (!ecdh || mechanism->size != sizeof *ecdh || ecdh->kdf != 1 || ecdh->shared_size))
    fail(CKR_MECHANISM_PARAM_INVALID); /* Only CKD_NULL is known. */
  if (mechanism->type == CKM_EDDSA && eddsa && mechanism->size &&
      (mechanism->size != sizeof *eddsa || eddsa->is_prehashed || eddsa->context_size))
    fail(CKR_MECHANISM_PARAM_INVALID);
  put_number(mechanism->type);
  if (!fault) put(is_ecdh ? ecdh->public_key : NULL, is_ecdh ? ecdh->public_size : 0);
}

static void put_template(const typed_value *attributes, number count, int with_values) {
  if (count && !attributes) fail(CKR_ARGUMENTS_BAD);
  put_number(count);
  for (number i = 0; !fault && i < count; i++) {
    put_number(attributes[i].type);
    put(attributes[i].value, with_values ? attributes[i].size : 0);
  }
}

static const unsigned char *take(size_t *size) {
  *size = 0;
  if (fault || used - place < 4 || length_at(message + place) > used - place - 4) {
    fail(CKR_DEVICE_ERROR);
    return message;
  }
  *size = length_at(message + place);
  place += 4 + *size;
  return message + place - *size;
}

static void take_into(void *to, size_t wanted) {
  size_t size;
  const unsigned char *bytes = take(&size);
  if (size != wanted) fail(CKR_DEVICE_ERROR);
  if (!fault) memcpy(to, bytes, size);
}

/* The standard's convention: with no buffer, or too small a one, only the count comes back. */
static void take_array(void *to, number *count, size_t unit) {
  number needed = 0, room = *count;
  take_into(&needed, sizeof needed);
  if (fault) return;
  *count = needed;
  if (to && room < needed) fail(CKR_BUFFER_TOO_SMALL);
  if (to) take_into(to, needed * unit);
}

/* Each attribute has a CK_RV of its own. One of those that are not CKR_OK is the call's. */
static void take_attributes(typed_value *attributes, number count) {
  number worst = CKR_OK;
  for (typed_value *each = attributes; !fault && each < attributes + count; each++) {
    number result = CKR_OK;
    size_t size;
    take_into(&result, sizeof result);
    const unsigned char *value = take(&size);
    if (!result && each->value && each->size < size) result = CKR_BUFFER_TOO_SMALL;
    if (!result && each->value) memcpy(each->value, value, size);
    each->size = result ? UNAVAILABLE : size;
    worst = result ? result : worst;
  }
  fail(worst);
}

static int transfer(int sends, unsigned char *bytes, size_t size) {
  while (size) {
    ssize_t done = sends ? send(connection, bytes, size, MSG_NOSIGNAL) : recv(connection, bytes, size, 0);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return 0;
    bytes += done;
    size -= (size_t)done;
  }
  return 1;
}

static void disconnect(void) {
  if (connection >= 0) close(connection);
  connection = -1;
}

/* A line that has failed is closed, so that no reply can be taken for a later call's. */
static void exchange(void) {
  put_length(message, used - 4);
  int is_answered = transfer(1, message, used) && transfer(0, message, 4) &&
                    length_at(message) <= LONGEST_MESSAGE &&
                    transfer(0, message + 4, length_at(message));
  number result = CKR_DEVICE_ERROR;
  if (is_answered) {
    used = 4 + length_at(message);
    place = 4;
    take_into(&result, sizeof result);
  } else {
    disconnect();
  }
  fail(result);
}

/* Each letter of `shape` stands for the next arguments.
 *   Sent:     n a number; b bytes and their count; m a mechanism; t a template and its count.
 *   Received: N a number; S a structure and its size; A attributes and their count;
 *             B bytes, or L numbers, and a pointer to their count. The room for those is sent.
 */
static void marshal(const char *shape, va_list arguments, int receives) {
  for (; *shape && !fault; shape++) {
    if (*shape == 'n') {
      number value = va_arg(arguments, number);
      if (!receives) put_number(value);
      continue;
    }
    void *pointer = va_arg(arguments, void *);
    if (*shape == 'B' || *shape == 'L') {
      number *count = va_arg(arguments, number *);
      if (!count) fail(CKR_ARGUMENTS_BAD);
      else if (receives) take_array(pointer, count, *shape == 'B' ? 1 : sizeof(number));
      else put_number(pointer ? *count : 0);
      continue;
    }
    number count = *shape == 'm' || *shape == 'N' ? sizeof(number) : va_arg(arguments, number);
    if (*shape == 'N' || *shape == 'S') {
      if (!pointer) fail(CKR_ARGUMENTS_BAD);
      else if (receives) take_into(pointer, count);
    } else if (receives) {
      if (*shape == 'A') take_attributes(pointer, count);
    } else if (*shape == 'm') {
      put_mechanism(pointer);
    } else if (*shape == 'b') {
      put(pointer, count);
    } else {
      put_template(pointer, count, *shape == 't');
    }
  }
}

static number call(const char *name, const char *shape, ...) {
  va_list arguments;
  pthread_mutex_lock(&lock);
  fault = owner == getpid() ? CKR_OK : CKR_CRYPTOKI_NOT_INITIALIZED;
  used = 4;
  put(name, strlen(name));
  for (int receives = 0; receives < 2; receives++) {
    if (receives && !fault) exchange();
    va_start(arguments, shape);
    marshal(shape, arguments, receives);
    va_end(arguments);
  }
  number result = fault;
  memset(message, 0, used); /* The buffer may have held a shared secret. */
  pthread_mutex_unlock(&lock);
  return result;
}

/* ---- The functions ---- */

static number initialize(void *arguments) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const char *path = getenv("ECC_CORE_PKCS11_SOCKET");
  number result = CKR_DEVICE_ERROR;
  (void)arguments; /* The system's own locks are always used. */
  pthread_mutex_lock(&lock);
  if (owner == getpid()) {
    result = CKR_CRYPTOKI_ALREADY_INITIALIZED;
  } else if (path && strlen(path) < sizeof address.sun_path) {
    disconnect();
    strcpy(address.sun_path, path);
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(connection, (struct sockaddr *)&address, sizeof address)) {
      disconnect();
    } else {
      owner = getpid();
      result = CKR_OK;
    }
  }
  pthread_mutex_unlock(&lock);
  return result;
}

static number finalize(void *reserved) {
  if (reserved) return CKR_ARGUMENTS_BAD;
  pthread_mutex_lock(&lock);
  number result = owner == getpid() ? CKR_OK : CKR_CRYPTOKI_NOT_INITIALIZED;
  disconnect();
  owner = 0;
  pthread_mutex_unlock(&lock);
  return result;
}

#define PASSED_ON(name, parameters, ...) \
  static number name parameters { return call(#name, __VA_ARGS__); }

static number get_info(void *info) { return call("get_info", "S", info, (number)INFO_BYTES); }
PASSED_ON(get_slot_list, (unsigned char present, number *list, number *count), "nL", (number)present, list, count)
PASSED_ON(get_slot_info, (number slot, void *info), "nS", slot, info, (number)SLOT_INFO_BYTES)
PASSED_ON(get_token_info, (number slot, void *info), "nS", slot, info, (number)TOKEN_INFO_BYTES)
PASSED_ON(get_mechanism_list, (number slot, number *list, number *count), "nL", slot, list, count)
PASSED_ON(get_mechanism_info, (number slot, number type, void *info), "nnS", slot, type, info, 3 * sizeof(number))
PASSED_ON(close_session, (number session), "n", session)
PASSED_ON(close_all_sessions, (number slot), "n", slot)
PASSED_ON(get_session_info, (number session, void *info), "nS", session, info, 4 * sizeof(number))
PASSED_ON(destroy_object, (number session, number object), "nn", session, object)
PASSED_ON(get_attribute_value, (number session, number object, void *attributes, number count), "nnA", session, object, attributes, count)
PASSED_ON(find_objects_init, (number session, void *attributes, number count), "nt", session, attributes, count)
PASSED_ON(find_objects_final, (number session), "n", session)
PASSED_ON(sign_init, (number session, void *mechanism, number key), "nmn", session, mechanism, key)

/* An error ends a signature, so that none is given for a message that has lost a piece. */
static number signing(number session, number result) {
  if (result != CKR_OK && result != CKR_BUFFER_TOO_SMALL) call("abandon_signing", "n", session);
  return result;
}

static number sign(number session, void *data, number size, void *signature, number *room) {
  return signing(session, call("sign", "nbB", session, data, size, signature, room));
}

static number sign_update(number session, void *data, number size) {
  return signing(session, call("sign_update", "nb", session, data, size));
}

static number sign_final(number session, void *signature, number *room) {
  return signing(session, call("sign_final", "nB", session, signature, room));
}

PASSED_ON(generate_key_pair, (number session, void *mechanism, void *shown, number shown_count, void *kept, number kept_count, number *public_key, number *private_key),
          "nmttNN", session, mechanism, shown, shown_count, kept, kept_count, public_key, private_key)
PASSED_ON(derive_key, (number session, void *mechanism, number key, void *attributes, number count, number *secret),
          "nmntN", session, mechanism, key, attributes, count, secret)

static number open_session(number slot, number flags, void *application, void *notify, number *session) {
  (void)application, (void)notify;
  return call("open_session", "nnN", slot, flags, session);
}

/* Any PIN will do, and none is sent. */
static number login(number session, number user, void *pin, number size) {
  (void)user, (void)pin, (void)size;
  return call("check_session", "n", session);
}

static number logout(number session) { return call("check_session", "n", session); }

static number find_objects(number session, number *objects, number most, number *count) {
  if (!objects || !count) return CKR_ARGUMENTS_BAD;
  *count = most;
  return call("find_objects", "nL", session, objects, count);
}

static number unsupported(void) { return CKR_FUNCTION_NOT_SUPPORTED; }

number C_GetFunctionList(void **list);

/* CK_FUNCTION_LIST of version 2.40. Each function is at its place in that. */
typedef void (*function)(void);
#define AT(place, name) [place] = (function)name
static struct {
  unsigned char major, minor;
  function functions[68];
} functions = {2, 40, {
    AT(0, initialize), AT(1, finalize), AT(2, get_info), AT(3, C_GetFunctionList),
    AT(4, get_slot_list), AT(5, get_slot_info), AT(6, get_token_info), AT(7, get_mechanism_list),
    AT(8, get_mechanism_info), AT(12, open_session), AT(13, close_session),
    AT(14, close_all_sessions), AT(15, get_session_info), AT(18, login), AT(19, logout),
    AT(22, destroy_object), AT(24, get_attribute_value), AT(26, find_objects_init),
    AT(27, find_objects), AT(28, find_objects_final), AT(42, sign_init), AT(43, sign),
    AT(44, sign_update), AT(45, sign_final), AT(59, generate_key_pair), AT(62, derive_key),
}};

number C_GetFunctionList(void **list) {
  if (!list) return CKR_ARGUMENTS_BAD;
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < sizeof functions.functions / sizeof(function); i++)
    if (!functions.functions[i]) functions.functions[i] = (function)unsupported;
  pthread_mutex_unlock(&lock);
  *list = &functions;
  return CKR_OK;
}
