"""The operations of one core, and what follows from having them together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from .codes import OPCODE_BITS, WIDE_OPCODE_BITS
from .operation import CurveRole, KeyUse, Operation, SlotRole

_INFINITY_BITS = 2


@dataclass(frozen=True)
class OperationSet:
    """Iterating gives the public operations, in the order of their codes."""

    public: tuple[Operation, ...] = ()
    private: tuple[Operation, ...] = ()
    """The operations that only the vault's script asks for."""
    blinds_itself: bool = False
    """Whether the vault takes every operation on a private key, to draw its blinding."""
    least_bits: tuple[int, int] = (OPCODE_BITS, _INFINITY_BITS)
    """The widths of ``op`` and ``infinity`` that the core's other curves need."""

    def __iter__(self) -> Iterator[Operation]:
        return iter(self.public)

    def __len__(self) -> int:
        return len(self.public)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(operation.name for operation in self)

    @property
    def on_the_curve(self) -> list[Operation]:
        """The public operations, but for those that load a curve or tell of it."""
        return [operation for operation in self if operation.loading is CurveRole.NONE]

    def named(self, name: str) -> Operation:
        return self.public[self.names.index(name)]

    @cached_property
    def by_code(self) -> dict[int, Operation]:
        """The operations that a caller can ask for."""
        return {each.code: each for each in self if each.code is not None}

    @cached_property
    def in_processor(self) -> dict[int, Operation]:
        """The operations that the processor has. The private ones' codes have a further bit set."""
        passed = {code: each for code, each in self.by_code.items() if not each.script}
        return passed | dict(enumerate(self.private, start=1 << self.op_bits))

    def code_of(self, operation: Operation) -> int:
        everything = self.by_code | self.in_processor
        return next(code for code, each in everything.items() if each is operation)

    def codes_of(self, operations: Iterable[Operation]) -> list[int]:
        return list(map(self.code_of, operations))

    def with_role(self, *roles: SlotRole) -> list[Operation]:
        return [operation for operation in self if operation.slot in roles]

    @property
    def has_vault(self) -> bool:
        return any(operation.script for operation in self)

    @property
    def in_vault(self) -> list[Operation]:
        """The operations that the vault takes. It passes all others on, with no cycle added."""
        if not self.has_vault:
            return []
        blinded = self.blinded
        return [e for e in self if e.script or e.slot is SlotRole.CLEARS or e in blinded]

    @property
    def blinded(self) -> list[Operation]:
        """The operations whose blinding the vault draws."""
        keyed = (e for e in self if e.slot.reads or e.slot is SlotRole.CREATES or e.rereads)
        return list(keyed) if self.blinds_itself else []

    @property
    def has_slots(self) -> bool:
        return bool(self.with_role(SlotRole.CLEARS))

    @property
    def seals(self) -> bool:
        return bool(self.with_role(SlotRole.CREATES))

    @property
    def lends_keys(self) -> bool:
        """Whether the vault may read the slots."""
        return self.has_slots and any(e.script and e.slot is not SlotRole.NONE for e in self)

    @property
    def key_uses(self) -> list[KeyUse]:
        """The uses that any of the operations names, in the order of their codes."""
        uses = {use for operation in self for use in operation.key_uses or ()}
        return sorted(uses, key=lambda use: use.code)

    @property
    def sealed_uses(self) -> list[KeyUse]:
        """The uses that a key can be sealed for. If a request's flags fit several, the last."""
        return [use for use in self.key_uses if use.flags is not None]

    @property
    def op_bits(self) -> int:
        """The width of the core's ``op``."""
        is_wide = max(self.by_code, default=0) >> OPCODE_BITS
        return WIDE_OPCODE_BITS if is_wide else self.least_bits[0]

    @property
    def asked(self) -> dict[str, int]:
        """The widths with which ``op`` and ``infinity`` reach the sequencer and the datapath.

        A key store passes a slot's use in ``infinity``, so that is as wide as a use's code.
        """
        use_bits = max((use.code for use in self.key_uses), default=0).bit_length()
        infinity_bits = max(self.least_bits[1], use_bits)
        return {"op": self.op_bits + bool(self.private), "infinity": infinity_bits}
