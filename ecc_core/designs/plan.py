"""The whole way from a curve and a design to a program."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from ..algorithms.methods.ladder import Ladder
from ..compiler.microcode import Program
from ..errors import DesignError, check_choice
from ..files.curves import CurveLike, get_curve
from ..ir.functions import InRange, Scan
from ..ir.routine import functions_of
from ..ir.script import Move, Script, Source, asked_in
from ..ir.unit import Context
from ..model.curve import Curve
from ..model.normal_basis import NormalBasis
from ..protocol.hardening import Hardening
from ..protocol.operation import Operation, OperationNames
from ..protocol.operation_set import OperationSet
from ..protocol.schema import REQUEST, Request, Tier, Width
from ..protocol.sealing import MOST_CANDIDATES, NOISE_PATIENCE, hash_for
from ..rtl.targets import check_target
from ..schemes.catalogue import OPERATIONS, chosen_operations, curve_obstacle
from ..schemes.points.operations import MULTIPLY
from ..schemes.writer import ANSWER, vault_script
from .catalogue import DesignLike, get_design
from .compiling import compile_routines
from .design import Design, described
from .routines import core_routines

_VAULT_CYCLES = 3000  # about what the vault adds to a signature
_PIECES_FOR_A_JOB = 8
_FOR_RAW_KEYS = "balanced, fast, throughput, compact or tiny"


@dataclass(frozen=True)
class Plan:
    """A core before it is hardware: a curve, the operations on it, and a design for them."""

    curve: Curve
    design: Design
    target: str = "generic"
    operations: OperationSet = OperationSet((MULTIPLY,))  # noqa: RUF009

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", check_target(self.target))
        self.design.basis(self.curve.field)  # The field may have none.
        _hardening(self.curve, self.design, self.operations)  # The curve may not allow it.
        # The vault's operations imply others that their user has not named, so they come first.
        for operation in sorted(self.operations, key=lambda each: each.in_all or not each.script):
            if reason := _obstacle(self.curve, self.design, operation):
                raise DesignError(f"this core cannot have {operation.name}: {reason}")
        private = tuple(each for each in asked_in(self.script.steps) if each.code is None)
        object.__setattr__(self, "operations", replace(self.operations, private=private))

    @classmethod
    def of(
        cls,
        curve: CurveLike,
        design: DesignLike = "balanced",
        target: str = "generic",
        operations: OperationNames = (),
        **options: int | None,
    ) -> "Plan":
        curve = get_curve(curve)
        if curve.field.kind == "binary" and options.get("digit") is not None:
            check_choice("the digit", options["digit"], range(1, curve.field.m + 1))
        chosen = get_design(curve, design, **options)
        public = chosen_operations(curve, operations, lambda op: not _obstacle(curve, chosen, op))
        return cls(curve, chosen, target, OperationSet(public))

    def __reduce__(self) -> tuple[Any, ...]:
        """For another process, by the names of its operations, as those hold functions."""
        return _rebuilt, (self.curve, self.design, self.target, self.operations.names)

    def __str__(self) -> str:
        extra = "".join(f", {name}" for name in self.operations.names[1:])
        return f"{self.curve.name}, {self.description}{extra.replace(', ', '; with ', 1)}"

    @property
    def description(self) -> str:
        return described(self.design.name, self.options)

    @property
    def options(self) -> dict[str, int]:
        """The design's options, and the sizes of those tables that these operations could use."""
        design, curve, options = self.design, self.curve, self.design.options
        usual = [each for each in self.operations if each.name not in design.methods]
        if design.teeth is not None and any(each.on_generator for each in usual):
            options["teeth"] = design.teeth
        if any(each.on_public_key for each in usual):
            bits = (Hardening.of(curve) if design.harden else curve).scalar_bits
            if any(method(design.window or 2).suits(curve, bits) for method in design.windowed):
                options["window"] = design.window
        return options

    def interval(self, cycles: int) -> int:
        """The cycles from one response to the next, on average, when such jobs never run out."""
        return -(-self.program.interval_for(cycles) // self.design.cores)

    @property
    def jobs_at_once(self) -> int:
        """How many jobs the core works on side by side."""
        return self.program.context.lanes * self.design.cores

    @property
    def capacity(self) -> int:
        """How many requests of one operation the core takes while no response is taken."""
        return self.jobs_at_once * (2 if self.design.is_batched else 1)

    @property
    def most_owed(self) -> int:
        """A bound on the requests that have been taken and whose responses have not.

        Beside its jobs, a processor may hold a request and a response. A vault also answers pieces
        of messages by itself, so it leaves room for several with each job.
        """
        if not self.design.overlaps_jobs:
            return 1
        return (self.capacity + 2 * self.design.cores) * (_PIECES_FOR_A_JOB if self.hashes else 1)

    @property
    def hashes(self) -> bool:
        """Whether a vault stands before the processor."""
        return self.operations.has_vault

    @property
    def seals(self) -> bool:
        return self.operations.seals

    @cached_property
    def script(self) -> Script:
        """The vault's script. It is empty if there is no vault."""
        return _script(
            self.curve, self.operations.public, self.design.harden, self.design.overlaps_jobs
        )

    @cached_property
    def latencies(self) -> dict[str, int]:
        """By name, the cycles of each operation whose number is fixed: of all but the vault's."""
        in_vault = self.operations.in_vault
        return {each.name: self._cycles(each) for each in self.operations if each not in in_vault}

    def operation(self, request: Request) -> Operation:
        """The operation that a request runs as: multiplication, if the core lacks its own."""
        return self.operations.by_code.get(request.op, MULTIPLY)

    def about(self, operation: Operation) -> int:
        """An operation's cycles: exactly if they are fixed, and otherwise roughly."""
        if not operation.script:
            return self._cycles(operation)
        asked = self.script.asked_by(operation)
        only_hashes = asked == [ANSWER] and not operation.script.is_keyed
        return sum(map(self._cycles, asked)) + (0 if only_hashes else _VAULT_CYCLES)

    def draws_noise(self, operation: Operation) -> bool:
        steps = self.script.steps_for(operation) if operation.script else ()
        return any(isinstance(step, Move) and step.source.place is Source.NOISE for step in steps)

    def at_ports(self, request: Request) -> Request:
        """A request in the field's own basis, as the core's ports take it."""
        basis = self.basis
        return self.operation(request).request_in(request, basis.to_normal) if basis else request

    def _cycles(self, operation: Operation) -> int:
        return self.program.entries[self.operations.code_of(operation)].cycles

    @property
    def patience(self) -> int:
        """More cycles than a working core can take to accept a request, or to answer one."""
        longest = max(entry.cycles for entry in self.program.entries.values())
        once = 3 * longest + self.program.wipe.cycles + 1000 + _VAULT_CYCLES * self.hashes
        return MOST_CANDIDATES * once + NOISE_PATIENCE if self.seals else once

    @property
    def request_fields(self) -> dict[str, int]:
        """The width of each member of the core's requests, in the order of the ports."""
        widths = {Width.DIGEST: 8 * hash_for(self.curve).digest_bytes}
        added = (name for name, m in REQUEST.items() if m.tier is Tier.HASHES and self.hashes)
        fields = self.program.request_fields | {name: REQUEST[name].bits(widths) for name in added}
        return fields | {"op": self.operations.op_bits} if "op" in fields else fields

    @property
    def basis(self) -> NormalBasis | None:
        """The basis of the ports, if it is not the field's own."""
        return self.design.basis(self.curve.field)

    @cached_property
    def program(self) -> Program:
        design = replace(self.design, cores=1)
        return _compile(self.curve, self.curve.cofactor, design, self.operations)


def _rebuilt(curve: Curve, design: Design, target: str, names: tuple[str, ...]) -> Plan:
    return Plan(curve, design, target, OperationSet(chosen_operations(curve, names)))


def _obstacle(curve: Curve, design: Design, operation: Operation) -> str:
    """Why a core for this curve and design cannot have the operation; empty if it can."""
    method = design.method_for(operation.name)
    if reason := curve_obstacle(curve, operation.name) or method.obstacle(curve):
        return reason
    if curve.raw_key_bytes and not (
        method == Ladder() and (design.units[0].lazy or design.is_serial)
    ):
        return f"{design.name} is for Weierstrass curves: choose {_FOR_RAW_KEYS}"
    is_keyed = operation.script and operation.script.is_keyed
    if (operation.handles_secrets or is_keyed) and method.caution:
        return f"{design.name}: {method.caution}"
    keeps_scalars = design.harden or not operation.any_order
    has_room = design.units[0].lazy or (design.is_serial and curve.field.kind == "prime")
    if keeps_scalars and curve.scalar_bits > curve.field.m and not has_room:
        return f"{design.name}'s registers are too narrow for an order that is wider than the field"
    return ""


def _hardening(curve: Curve, design: Design, operations: OperationSet) -> Hardening | None:
    """X25519 takes the points of the twist too, so blinding must not move those either."""
    with_twist = bool(curve.raw_key_bytes) and "ecdh" in operations.names
    return Hardening.of(curve, with_twist=with_twist) if design.harden else None


@lru_cache(maxsize=64)
def _script(
    curve: Curve, operations: tuple[Operation, ...], hardened: bool, overlaps_jobs: bool
) -> Script:
    in_order = sorted(operations, key=OPERATIONS.index)
    return vault_script(curve, in_order, hardened=hardened, overlaps_jobs=overlaps_jobs)


@lru_cache(maxsize=64)
def _compile(
    curve: Curve, cofactor: int | None, design: Design, operations: OperationSet
) -> Program:
    """``cofactor`` is part of the cache's key: a curve that knows it gets another program."""
    hardening = _hardening(curve, design, operations)
    methods = {operation: design.methods_for(operation.name) for operation in operations}
    script = _script(curve, operations.public, design.harden, design.overlaps_jobs)
    for operation in operations.in_vault:  # A private one takes the methods of its first user.
        for asked in script.asked_by(operation):
            methods.setdefault(asked, methods[operation])
    routines = core_routines(curve, operations, methods, design.formulas, hardening)
    # An operand has to hold a scalar if any routine takes one from there.
    takes_scalars = any(functions_of(routines, kind) for kind in (Scan, InRange))
    takes_scalars &= len(routines) > 1 or not design.is_batched  # That has its own way for k.
    takes_scalars |= bool(curve.raw_key_bytes)
    context = Context(
        field=curve.field,
        width=curve.field.m,
        operand_bits=curve.scalar_bits if takes_scalars else curve.field.m,
        scalar_bits=curve.scalar_bits,
        order=curve.order,
        raw_key_bytes=curve.raw_key_bytes,
        operations=operations,
        hardening=hardening,
    )
    return compile_routines(routines, design, context)
