"""What a core has to answer: each scheme's reference, behind the rules that all requests share."""

from ..model.curve import Curve
from ..protocol.codes import REPLACE, Status
from ..protocol.operation import Content, Operation, SlotRole
from ..protocol.operation_set import OperationSet
from ..protocol.schema import Request
from .references.base import SchemeReference
from .references.bip340 import Bip340Reference
from .references.ecdh import EcdhReference
from .references.ecdsa import EcdsaReference
from .references.eddsa import EddsaReference
from .references.elgamal import ElgamalReference
from .references.hashing import HashingReference
from .references.keys import KeysReference
from .references.points import PointsReference
from .references.recover import RecoverReference
from .references.state import Answer, CoreState, RefusalError, message_name, require
from .references.xdh import XdhReference

REFERENCES: tuple[type[SchemeReference], ...] = (
    PointsReference,
    EcdhReference,
    EcdsaReference,
    RecoverReference,
    ElgamalReference,
    XdhReference,
    EddsaReference,
    Bip340Reference,
    HashingReference,
    KeysReference,
)


class Reference(CoreState):
    """A whole core. It keeps the key slots, so it has to see every request.

    Attributes
    ----------
    schemes : for each of the core's operations, the reference of its scheme.
    """

    def __init__(self, curve: Curve, operations: OperationSet, root: int = 0) -> None:
        super().__init__(curve, operations, root)
        references = [each(self) for each in REFERENCES]
        self.schemes = {
            operation: next(each for each in references if operation in each.scheme.operations)
            for operation in operations.on_the_curve
        }
        self.answers = {op.name: getattr(scheme, op.name) for op, scheme in self.schemes.items()}

    def answer(self, request: Request) -> tuple[Status, int, int]:
        """The status, x and y."""
        self.digest, operation = 0, self.operations.by_code.get(request.op)
        changes_slot = operation and operation.slot in (SlotRole.STORES, SlotRole.ERASES)
        if changes_slot and request.slot and request.slot == self.message_slot:
            self.message = None
        try:
            point = self._answer(request)
            return (Status.POINT, *point) if point else (Status.INFINITY, 0, 0)
        except RefusalError as refusal:
            is_own = self.message and self.message.name == message_name(request)
            if is_own and operation and operation.reads_message:
                self.message = None
            return refusal.args[0], 0, 0

    def runs(self, request: Request) -> Operation | None:
        """The operation whose cycles the request takes; None if it is refused as an unknown one."""
        if not (operation := self.operations.by_code.get(request.op)):
            return None
        if operation.slot.needs_slot:
            misused = not request.slot or _has_stray_bits(operation, request)
        else:
            misused = bool(request.slot) and operation.slot is SlotRole.NONE
        return None if misused else operation

    def _answer(self, request: Request) -> Answer:
        if not (operation := self.runs(request)):
            raise RefusalError(Status.UNSUPPORTED)
        require(not _has_stray_bits(operation, request), Status.UNSUPPORTED)
        if operation in self.operations.blinded:
            KeysReference(self).blind(operation, request)
        return self.answers[operation.name](request)


def _has_stray_bits(operation: Operation, request: Request) -> bool:
    """Whether a request that has no infinite points sets bits of ``infinity`` all the same."""
    if operation.slot is SlotRole.CLEARS or operation.has_operand(Content.POINT_OR_INFINITY):
        return False
    return request.infinity not in (0, REPLACE * operation.slot.fills)
