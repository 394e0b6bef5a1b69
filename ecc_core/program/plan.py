"""The whole way from a curve and a design to a program."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from ..errors import DesignError
from ..model.curve import Curve
from ..model.lookup import CurveLike, get_curve
from ..model.normal_basis import NormalBasis
from .binary import compiler as binary
from .design import Design, check_choice, check_target
from .designs import get_design
from .hardening import Hardening
from .microcode import Program
from .prime import compiler as prime
from .requests import Opcode, Operations, get_operations
from .routines import obstacle

_COMPILERS: dict[str, Callable[..., Program]] = {
    "binary": binary.compile_core,
    "prime": prime.compile_core,
}


@dataclass(frozen=True)
class Plan:
    """A core before it is hardware: a curve says what it computes, and a design says how."""

    curve: Curve
    design: Design
    target: str = "generic"
    opcodes: tuple[Opcode, ...] = (Opcode.MULTIPLY,)

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", check_target(self.target))
        self.design.basis(self.curve.field)  # The field may have none.
        if self.design.harden:
            Hardening.of(self.curve)  # The curve may not allow it.
        for opcode in self.opcodes:
            if reason := obstacle(self.curve, self.design, opcode):
                raise DesignError(f"this core cannot have {opcode.label}: {reason}")

    @classmethod
    def of(
        cls,
        curve: CurveLike,
        design: str = "balanced",
        target: str = "generic",
        operations: Operations = (),
        **options: int | None,
    ) -> "Plan":
        curve = get_curve(curve)
        if curve.field.kind == "binary" and options.get("digit") is not None:
            check_choice("the digit", options["digit"], range(1, curve.field.m + 1))
        chosen = get_design(curve.field, design, **options)
        possible = (opcode for opcode in Opcode if not obstacle(curve, chosen, opcode))
        return cls(curve, chosen, target, get_operations(operations, possible))

    def __str__(self) -> str:
        extra = "".join(f", {opcode.label}" for opcode in self.opcodes[1:])
        return f"{self.curve.name}, {self.design}{extra.replace(', ', '; with ', 1)}"

    @property
    def basis(self) -> NormalBasis | None:
        """The basis of the ports, if it is not the field's own."""
        return self.design.basis(self.curve.field)

    @property
    def program(self) -> Program:
        return _compile(self.curve, self.curve.cofactor, self.design, self.opcodes)


@lru_cache(maxsize=64)
def _compile(
    curve: Curve, cofactor: int | None, design: Design, opcodes: tuple[Opcode, ...]
) -> Program:
    """``cofactor`` is part of the cache's key: a curve that knows it gets another program."""
    return _COMPILERS[curve.field.kind](curve, design, opcodes)
