"""Where X25519 and Ed25519 differ for the commands: their keys have one use, and few options."""

from argparse import Namespace

from ..errors import InputError
from ..host.device import Device
from ..model.curve import Curve
from ..model.edwards_curve import EdwardsCurve
from ..schemes.catalogue import GROUPS
from . import options

_USES = {"montgomery": "agreement", "edwards": "signing"}
_PURPOSES = {
    **dict.fromkeys(("ecdh", "cofactor_ecdh"), "agreement"),
    **dict.fromkeys(("sign", "sign_sealed", "verify", *GROUPS["bip340"]), "signing"),
    **dict.fromkeys(GROUPS["encryption"], "encryption"),
}
_INSTEAD = {
    "agreement": "X25519",
    "signing": "Ed25519",
    "encryption": "a binary curve",
    "bip340": "secp256k1",
}
_MEANINGLESS = {
    "hash": "its hash is always SHA-512",
    "digest": "it signs the message itself",
    "sec1": "its private keys are always in PKCS #8",
    "parameters": "its keys have none",
    "compressed": "its public keys have one form",
    "cofactor": "its scalars are multiples of the cofactor already",
}


def use_of(curve: Curve) -> str | None:
    """The one use that a key on this curve has, if the curve decides that."""
    return _USES.get(curve.form)


def key_curve(args: Namespace, device: Device, use: str | None = None) -> Curve:
    """The curve of a key that no file describes. An Ed25519 core agrees by X25519."""
    if not isinstance(device.curve, EdwardsCurve):
        return device.curve
    if asked := options.one_curve(args):
        return asked
    return device.curve.montgomery if use == "agreement" else device.curve


def own_curve(args: Namespace, device: Device) -> Curve:
    """The core's curve. An Ed25519 board answers to ``--curve X25519``, but only for its keys."""
    if (asked := key_curve(args, device)) != device.curve:
        raise InputError(
            f"the board has {device.curve.name}, and {asked.name} only for keys: leave out "
            "--curve, or run `ecc-core board flash` with it"
        )
    return device.curve


def purpose_of(*operations: str) -> str | None:
    return next((_PURPOSES[name] for name in operations if name in _PURPOSES), None)


def check_usage(args: Namespace, curve: Curve, purpose: str | None = None) -> None:
    """Refuse a purpose that this curve's keys do not serve, and options that mean nothing on it."""
    if not (use := use_of(curve)):
        return
    if purpose and purpose != use:
        raise InputError(
            f"a key of {curve.name} is only for {use}: for {purpose}, make one on "
            f"{_INSTEAD[purpose]} with `ecc-core keygen`"
        )
    for name, reason in _MEANINGLESS.items():
        if getattr(args, name, None) not in (None, False):
            raise InputError(f"--{name} does not go with {curve.name}: {reason}")
    if getattr(args, "signature_format", None) == "der":
        raise InputError(
            f"--signature-format der does not go with {curve.name}: its signatures are always raw"
        )
