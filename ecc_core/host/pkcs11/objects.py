"""A slot's key as PKCS #11's objects, and a curve as its parameters."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from asn1crypto import core, keys

from ...errors import InputError, RefusedError
from ...files.asn1 import parsing
from ...files.curves import get_curve
from ...files.parameters import decode_parameters, encode_parameters
from ...formats.keys import Key, encode_public_key
from ...formats.openssh import slot_comment
from ...model.curve import Curve
from ..device import Device, keys_on
from ..request import Slot
from ..schemes.keys import use_of
from .codes import Attribute, KeyType, ObjectClass, ReturnValue, TokenError, number

Attributes = dict[int, bytes]
YES, NO = b"\1", b"\0"
KEY_TYPES = {
    "weierstrass": KeyType.EC,
    "edwards": KeyType.EC_EDWARDS,
    "montgomery": KeyType.EC_MONTGOMERY,
}

# The standard's name for a curve, RFC 8410's identifier, and the older one that OpenSC sends.
_SPELLINGS = {
    "Ed25519": ("edwards25519", "1.3.101.112", "1.3.6.1.4.1.11591.15.1"),
    "X25519": ("curve25519", "1.3.101.110", "1.3.6.1.4.1.3029.1.5.1"),
}
# The core does not say whether a sealed key was made in it or loaded, so none is called local.
_NEVER = (Attribute.PRIVATE, Attribute.MODIFIABLE, Attribute.COPYABLE, Attribute.LOCAL)


class HeldKey(NamedTuple):
    """What a slot held when it was looked at. Only an equal one is the same key."""

    slot: Slot
    curve: Curve
    signs: bool
    public: Any
    is_sealed: bool = True
    """One that is not has certainly been outside the core."""


def key_in(device: Device, slot: Slot) -> HeldKey | None:
    """The slot's key, unless PKCS #11 has no mechanism for it."""
    with suppress(InputError, RefusedError):
        if (use := use_of(device, slot)) in ("signing", "agreement", "general"):
            own, signs = device.on(slot), use == "signing"
            curve = own.key_curves[0 if signs else -1]
            return HeldKey(
                slot, curve, signs, keys_on(own, curve).public_key(slot), use != "general"
            )
    return None


def key_objects(key: HeldKey) -> Iterator[Attributes]:
    """The private key's, and then the public key's."""
    is_raw = bool(key.curve.raw_key_bytes)
    info = encode_public_key(Key(key.curve, None, key.public), der=True)
    point = key.public if is_raw else keys.PublicKeyInfo.load(info)["public_key"].native
    shared: Attributes = dict.fromkeys(_NEVER, NO) | {
        Attribute.TOKEN: YES,
        Attribute.ID: bytes([key.slot.number]),
        Attribute.LABEL: slot_comment(key.slot.number).encode(),
        Attribute.SUBJECT: b"",
        Attribute.KEY_TYPE: number(KEY_TYPES[key.curve.form]),
        Attribute.EC_PARAMS: _parameters(key.curve),
        Attribute.EC_POINT: core.OctetString(point).dump(),
        Attribute.PUBLIC_KEY_INFO: info,
    }
    never = Attribute.DECRYPT, Attribute.UNWRAP, Attribute.SIGN_RECOVER, Attribute.EXTRACTABLE
    private = shared | dict.fromkeys((*never, Attribute.ALWAYS_AUTHENTICATE), NO)
    yield private | {
        Attribute.CLASS: number(ObjectClass.PRIVATE_KEY),
        Attribute.SIGN: YES if key.signs else NO,
        Attribute.DERIVE: NO if key.signs else YES,
        Attribute.SENSITIVE: YES,
        Attribute.ALWAYS_SENSITIVE: YES if key.is_sealed else NO,
        Attribute.NEVER_EXTRACTABLE: YES if key.is_sealed else NO,
    }
    others = (
        Attribute.ENCRYPT,
        Attribute.WRAP,
        Attribute.VERIFY,
        Attribute.VERIFY_RECOVER,
        Attribute.DERIVE,
    )
    yield shared | dict.fromkeys(others, NO) | {Attribute.CLASS: number(ObjectClass.PUBLIC_KEY)}


def secret_object(secret: bytes, template: Attributes) -> Attributes:
    """A session's object for a shared secret. It has a value only if it may be read."""
    found: Attributes = {Attribute.SENSITIVE: NO, Attribute.EXTRACTABLE: YES}
    found[Attribute.KEY_TYPE] = number(KeyType.GENERIC_SECRET)
    found |= template | {Attribute.VALUE: secret}
    found |= {Attribute.CLASS: number(ObjectClass.SECRET_KEY), Attribute.TOKEN: NO}
    if found[Attribute.SENSITIVE] != NO or found[Attribute.EXTRACTABLE] == NO:
        del found[Attribute.VALUE]
    return found | {Attribute.VALUE_LEN: number(len(secret))}


def _parameters(curve: Curve) -> bytes:
    if curve.raw_key_bytes:
        return core.PrintableString(_SPELLINGS[curve.name][0]).dump()
    return encode_parameters(curve).dump()


def curve_of(parameters: bytes) -> Curve:
    for name, (word, *identifiers) in _SPELLINGS.items():
        spelt = core.PrintableString(word), *map(core.ObjectIdentifier, identifiers)
        if parameters in (each.dump() for each in spelt):
            return get_curve(name)
    try:
        with parsing("no parameters"):
            return decode_parameters(keys.ECDomainParameters.load(parameters, strict=True), "")
    except InputError:
        raise TokenError(ReturnValue.CURVE_NOT_SUPPORTED) from None


def peer_of(encoded: bytes, key: HeldKey) -> bytes:
    """A peer's public key, which some callers wrap in an OCTET STRING. Its length tells."""
    size = -(-key.curve.field.m // 8)
    if len(encoded) in ((size,) if key.curve.raw_key_bytes else (1 + size, 1 + 2 * size)):
        return encoded
    with parsing("the peer's key is neither a point nor an OCTET STRING"):
        return bytes(core.OctetString.load(encoded, strict=True).native)
