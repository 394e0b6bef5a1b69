"""A device that answers from the reference model, at once on any curve."""

import secrets
from types import SimpleNamespace

from ecc_core import Device, DeviceError, get_curve
from ecc_core.protocol.operation_set import OperationSet
from ecc_core.protocol.schema import Response
from ecc_core.protocol.sealing import SEED_SAMPLES
from ecc_core.schemes.catalogue import chosen_operations
from ecc_core.verify.reference import Reference
from ecc_core.verify.references.base import TRIAL_ROOT


class ModelDevice(Device):
    """It keeps its keys when it is closed, as a board does."""

    identity = SimpleNamespace(design="balanced", options={}, curves=None)
    is_unplugged, baud = False, 115_200

    def __init__(self, curve, operations="sealed"):
        self.curve = get_curve(curve)
        chosen = OperationSet(chosen_operations(self.curve, operations))
        self.operations, self.reference = chosen.names, Reference(self.curve, chosen, TRIAL_ROOT)

    def _exchange(self, operation, requests):
        for request in requests:
            if self.is_unplugged:
                raise DeviceError("the board is unplugged")
            self.reference.noise = secrets.randbits(SEED_SAMPLES)
            yield Response(*self.reference.answer(request), 0, self.reference.digest)

    def close(self):
        pass
