"""The numbers and structures of PKCS #11, version 3.0, that the token uses."""

import ctypes
from enum import IntEnum

NUMBER = ctypes.c_ulong
"""CK_ULONG."""


class ReturnValue(IntEnum):
    """CKR_"""

    OK = 0
    SLOT_ID_INVALID = 3
    ARGUMENTS_BAD = 7
    ATTRIBUTE_SENSITIVE = 0x11
    ATTRIBUTE_TYPE_INVALID = 0x12
    ATTRIBUTE_VALUE_INVALID = 0x13
    ACTION_PROHIBITED = 0x1B
    DATA_LEN_RANGE = 0x21
    DEVICE_ERROR = 0x30
    DEVICE_MEMORY = 0x31
    KEY_HANDLE_INVALID = 0x60
    KEY_TYPE_INCONSISTENT = 0x63
    KEY_FUNCTION_NOT_PERMITTED = 0x68
    MECHANISM_INVALID = 0x70
    MECHANISM_PARAM_INVALID = 0x71
    OBJECT_HANDLE_INVALID = 0x82
    OPERATION_ACTIVE = 0x90
    OPERATION_NOT_INITIALIZED = 0x91
    SESSION_COUNT = 0xB1
    SESSION_HANDLE_INVALID = 0xB3
    SESSION_PARALLEL_NOT_SUPPORTED = 0xB4
    SESSION_READ_ONLY = 0xB5
    TEMPLATE_INCOMPLETE = 0xD0
    TEMPLATE_INCONSISTENT = 0xD1
    CURVE_NOT_SUPPORTED = 0x140


class Attribute(IntEnum):
    """CKA_"""

    CLASS = 0
    TOKEN = 1
    PRIVATE = 2
    LABEL = 3
    VALUE = 0x11
    KEY_TYPE = 0x100
    SUBJECT = 0x101
    ID = 0x102
    SENSITIVE = 0x103
    ENCRYPT = 0x104
    DECRYPT = 0x105
    WRAP = 0x106
    UNWRAP = 0x107
    SIGN = 0x108
    SIGN_RECOVER = 0x109
    VERIFY = 0x10A
    VERIFY_RECOVER = 0x10B
    DERIVE = 0x10C
    PUBLIC_KEY_INFO = 0x129
    VALUE_LEN = 0x161
    EXTRACTABLE = 0x162
    LOCAL = 0x163
    NEVER_EXTRACTABLE = 0x164
    ALWAYS_SENSITIVE = 0x165
    MODIFIABLE = 0x170
    COPYABLE = 0x171
    EC_PARAMS = 0x180
    EC_POINT = 0x181
    ALWAYS_AUTHENTICATE = 0x202


class ObjectClass(IntEnum):
    """CKO_"""

    PUBLIC_KEY = 2
    PRIVATE_KEY = 3
    SECRET_KEY = 4


class KeyType(IntEnum):
    """CKK_"""

    EC = 3
    GENERIC_SECRET = 0x10
    EC_EDWARDS = 0x40
    EC_MONTGOMERY = 0x41


class Mechanism(IntEnum):
    """CKM_"""

    EC_KEY_PAIR_GEN = 0x1040
    ECDSA = 0x1041
    ECDSA_SHA224 = 0x1043
    ECDSA_SHA256 = 0x1044
    ECDSA_SHA384 = 0x1045
    ECDSA_SHA512 = 0x1046
    ECDH1_DERIVE = 0x1050
    EC_EDWARDS_KEY_PAIR_GEN = 0x1055
    EC_MONTGOMERY_KEY_PAIR_GEN = 0x1056
    EDDSA = 0x1057


class TokenError(Exception):
    """A call ends with this outcome."""

    def __init__(self, outcome: ReturnValue) -> None:
        self.outcome = outcome


def require(holds: object, otherwise: ReturnValue) -> None:
    if not holds:
        raise TokenError(otherwise)


def number(value: int) -> bytes:
    return bytes(NUMBER(value))


def structure(*members: str | bytes | int) -> bytes:
    """A C structure: text that is padded already, the bytes of a CK_VERSION, and numbers."""
    kinds = [NUMBER if isinstance(each, int) else ctypes.c_ubyte * len(each) for each in members]
    fields = [(f"member_{i}", kind) for i, kind in enumerate(kinds)]
    values = (
        m if isinstance(m, int) else tuple(m.encode() if isinstance(m, str) else m) for m in members
    )
    return bytes(type("Structure", (ctypes.Structure,), {"_fields_": fields})(*values))
