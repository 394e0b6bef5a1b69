"""The whole way from a curve and a design to a program."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from ..algorithms.methods.ladder import Ladder
from ..algorithms.methods.method import Methods
from ..compiler.microcode import Program
from ..compiler.serial.assemble import CurveSource
from ..compiler.serial.program import serial_program
from ..errors import DesignError, check_choice
from ..files.curves import CurvesLike, get_curves
from ..ir.functions import InRange, Scan
from ..ir.linking import ScriptSection, link
from ..ir.routine import functions_of, inputs_of
from ..ir.rows import WINDOW_BITS, row_words, window_words
from ..ir.script import Move, Script, Sink, Source, Test, asked_in
from ..ir.serial import Code
from ..ir.unit import Context
from ..model.curve import Curve
from ..model.normal_basis import NormalBasis
from ..protocol.codes import KEY_DELAY
from ..protocol.hardening import Hardening
from ..protocol.loading import LOADED, AnyCurve, loaded_size
from ..protocol.operation import Operation, OperationNames
from ..protocol.operation_set import OperationSet
from ..protocol.schema import ASKED, REQUEST, Request, Tier, Width
from ..protocol.sealing import MOST_CANDIDATES, NOISE_PATIENCE
from ..rtl.targets import check_target
from ..schemes.catalogue import OPERATIONS, chosen_operations, curve_obstacle
from ..schemes.points.operations import MULTIPLY
from ..schemes.writer import ScriptSetting, vault_script
from .catalogue import DesignLike, get_design
from .compiling import compile_routines
from .curve_lists import CurveAndOperations, check_list, loaded_classes, members
from .design import Design, described
from .passage import Passage
from .routines import core_routines
from .serial import serial_code, serial_source

_VAULT_CYCLES = 3000  # about what the vault adds to a signature
_PIECES_FOR_A_JOB = 8
_FOR_RAW_KEYS = "balanced, fast, throughput, compact or tiny"


@dataclass(frozen=True)
class Plan:
    """A core before it is hardware: a curve, the operations on it, and a design for them.

    A core that has several ``curves`` has a plan for each, in which ``number`` says which it is.
    All describe the same hardware. They differ in their curve, operations, cycles and script.
    """

    curve: Curve
    design: Design
    target: str = "generic"
    operations: OperationSet = OperationSet((MULTIPLY,))  # noqa: RUF009
    curves: tuple[CurveAndOperations, ...] = ()
    """With a stand-in last, if the core loads a curve. Empty if it has only one."""
    number: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", check_target(self.target))
        self.design.basis(self.curve.field)  # The field may have none.
        _hardening(self.curve, self.design, self.operations)  # The curve may not allow it.
        if self.design.is_serial and self.design.harden and self.design.cores > 1:
            raise DesignError(f"a hardened {self.design.name} has one processor: leave out cores")
        # The vault's operations imply others that their user has not named, so they come first.
        for operation in sorted(self.operations, key=lambda each: each.in_all or not each.script):
            if reason := _obstacle(self._built_for, self.design, operation):
                raise DesignError(f"this core cannot have {operation.name}: {reason}")
        object.__setattr__(
            self, "operations", _completed(self._built_for, self.design, self.operations)
        )

    @classmethod
    def of(
        cls,
        curve: CurvesLike,
        design: DesignLike = "balanced",
        target: str = "generic",
        operations: OperationNames = (),
        **options: int | None,
    ) -> "Plan":
        curves = get_curves(curve)
        check_list(curves)
        first = curves[0]
        if first.field.kind == "binary" and options.get("digit") is not None:
            check_choice("the digit", options["digit"], range(1, first.field.m + 1))
        return _planned(curves, get_design(first, design, **options), target, operations)

    def __reduce__(self) -> tuple[Any, ...]:
        """For another process, by the names of its operations, as those hold functions."""
        return _planned, (self.named_curves, self.design, self.target, self.operation_names)

    def __str__(self) -> str:
        extra = "".join(f", {name}" for name in self.operation_names[1:])
        return f"{self.curve_names}, {self.description}{extra.replace(', ', '; with ', 1)}"

    @property
    def has_several_curves(self) -> bool:
        return bool(self.curves)

    @property
    def is_loaded(self) -> bool:
        """Whether this is the plan for the curve that is loaded at run time."""
        return self.number == LOADED

    @cached_property
    def per_curve(self) -> list["Plan"]:
        """The plan for each of the core's curves. That for the loaded one has its stand-in."""
        return [
            replace(self, curve=curve, operations=own, number=_number(curve, index))
            for index, (curve, own) in enumerate(self.curves)
        ] or [self]

    def with_loaded(self, curve: Curve) -> "Plan":
        """The plan for this curve, once the core has loaded it."""
        return replace(self, curve=curve, operations=self.curves[-1][1], number=LOADED)

    @property
    def named_curves(self) -> tuple[Curve, ...]:
        return tuple(each.curve for each in self.per_curve if not each.is_loaded)

    @property
    def curve_names(self) -> str:
        return ", ".join(curve.name for curve in self.named_curves)

    @property
    def operation_names(self) -> tuple[str, ...]:
        """The operations of any named curve, in the order of their codes."""
        every = {
            op.code: op.name
            for each in self.per_curve
            if not each.is_loaded
            for op in each.operations
        }
        return tuple(name for _, name in sorted(every.items()))

    @property
    def _built_for(self) -> Curve:
        return self.curves[-1][0] if self.is_loaded else self.curve

    @property
    def description(self) -> str:
        return described(self.design.name, self.options)

    @property
    def options(self) -> dict[str, int]:
        """The design's options, and the sizes of those tables that these operations could use."""
        design, options = self.design, self.design.options
        every = (each for plan in self.per_curve if not plan.is_loaded for each in plan.operations)
        usual = [each for each in every if each.name not in design.methods]
        if design.teeth is not None and any(each.on_generator for each in usual):
            options["teeth"] = design.teeth
        for curve in self.named_curves if any(each.on_public_key for each in usual) else ():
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
        """The vault's script for this curve. It is empty if there is no vault."""
        bits = self.curve.order.bit_length()
        own = (each for each in self.script_sections if each.curve == self.number)
        return next(each.script for each in own if bits in (each.order_bits or [bits]))

    @cached_property
    def script_sections(self) -> list[ScriptSection]:
        sections: list[ScriptSection] = []
        for each in self.per_curve:
            kinds = (
                loaded_classes(self.design.any_curve) if each.is_loaded else [(None, each.curve)]
            )
            sections += (
                ScriptSection(
                    each.number,
                    _script(curve, self.design, each.operations),
                    each.operations,
                    widths,
                )
                for widths, curve in kinds
            )
        return sections

    @cached_property
    def linked_script(self) -> Script:
        """The script for all curves, which the vault plays."""
        return link(self.script_sections)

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
        if not operation.script and operation not in self.operations.blinded:
            return self._cycles(operation)
        asked = sum(map(self._cycles, self.script.asked_by(operation)))
        return asked + (0 if self.script.only_hashes(operation) else _VAULT_CYCLES)

    def draws_noise(self, operation: Operation) -> bool:
        steps = self.script.steps_for(operation) if operation in self.operations.in_vault else ()
        return any(isinstance(step, Move) and step.source.place is Source.NOISE for step in steps)

    def at_ports(self, request: Request) -> Request:
        """A request in the field's own basis, as the core's ports take it."""
        basis = self.basis
        return self.operation(request).request_in(request, basis.to_normal) if basis else request

    def _cycles(self, operation: Operation) -> int:
        return self.program.entries[self.operations.code_of(operation)].cycles

    @cached_property
    def patience(self) -> int:
        """More cycles than a working core can take to accept a request, or to answer one."""
        longest = max(e.cycles for each in self.per_curve for e in each.program.entries.values())
        vault = _VAULT_CYCLES * len(self.script_sections) * self.hashes
        once = 3 * longest + self.program.wipe.cycles + 1000 + vault
        return MOST_CANDIDATES * once + NOISE_PATIENCE if self.seals else once

    @cached_property
    def request_fields(self) -> dict[str, int]:
        """The width of each member of the core's requests, in the order of the ports."""
        piece = 8 * max(section.script.sha.digest_bytes for section in self.script_sections)
        tiers = {Tier.HASHES: self.hashes, Tier.CHOOSES: self.has_several_curves}
        added = {
            name: m.bits({Width.PIECE: piece}) for name, m in REQUEST.items() if tiers.get(m.tier)
        }
        if not self.design.any_curve:
            added.pop("handle", None)
        fields = (
            self._serial_fields if self.design.is_serial else self.program.request_fields
        ) | added
        return fields | {"op": self.operations.op_bits} if "op" in fields else fields

    @property
    def _serial_fields(self) -> dict[str, int]:
        """A word-serial core's operands have the width of its longest curve's."""
        sources, operations = self._serial[1].values(), self.operations
        names = {"k", *inputs_of([routine for each in sources for routine in each.routines])}
        names |= set(ASKED) if len(operations) > 1 or self.has_several_curves else set()
        names |= {"slot"} if operations.has_slots else set()
        blinding = max(h.blinding_bits if (h := each.context.hardening) else 0 for each in sources)
        entropy = WINDOW_BITS * (window_words(self.operand_bits) + window_words(blinding))
        widths = dict.fromkeys((Width.SCALAR, Width.OPERAND), self.operand_bits)
        widths |= {Width.OPCODE: operations.op_bits, Width.ENTROPY: entropy}
        names |= {"entropy"} if self.design.harden else set()
        return {name: member.bits(widths) for name, member in REQUEST.items() if name in names}

    @property
    def operand_bits(self) -> int:
        """The width of the ports' coordinates."""
        if self.design.is_serial:
            return max(each.curve.scalar_bits for each in self.per_curve)
        return self.program.context.operand_bits

    @property
    def digest_bits(self) -> int:
        """The width of the longest digest that the core gives; 0 if it has no hash."""
        moves = (move for section in self.script_sections for move in section.script.moves)
        return 8 * max((move.source.size for move in moves if move.sink is Sink.RESULT), default=0)

    @cached_property
    def passage(self) -> Passage:
        """For a word-serial core: the walks over its rows."""
        is_whole, word = self.design.cores == 1, self.design.option("word")
        fields = self.request_fields if is_whole else self._serial_fields
        tests_digest = is_whole and any(
            Test.TOO_WIDE in s.script.conditions for s in self.script_sections
        )
        widths = (
            c.order.bit_length() if tests_digest else c.scalar_bits for c in self.named_curves
        )
        has_slots = self.operations.has_slots
        return Passage(
            fields,
            digest_bits=self.digest_bits * is_whole,
            narrowest=0 if self.design.any_curve else min(widths),
            shortest=0 if is_whole and self.hashes else self.code.sizes[0] * word,
            has_keys=has_slots and is_whole,
            waits_for_key=KEY_DELAY * (has_slots and not is_whole),
        )

    @property
    def basis(self) -> NormalBasis | None:
        """The basis of the ports, if it is not the field's own."""
        return self.design.basis(self.curve.field)

    @cached_property
    def program(self) -> Program:
        if not self.design.is_serial:
            design = replace(self.design, cores=1)
            return _compile(self.curve, self.curve.cofactor, design, self.operations)
        word = self.design.option("word")
        words = loaded_size(self.curve) // word if self.is_loaded else row_words(self.curve, word)
        words = min(words, self.code.ram.words)  # The stand-in's cofactor would add one.
        source = self._serial[1][self.number]
        passage = self.passage
        return serial_program(
            self.code, self.number, source, words, passage.cycles, passage.erasing
        )

    @property
    def code(self) -> Code:
        """A word-serial core's instructions, for all of its curves."""
        return self._serial[0]

    @property
    def widest(self) -> Context:
        """What a word-serial core's unit is built for."""
        return replace(self.program.context, row_words=self.code.ram.words, target=self.target)

    @cached_property
    def _serial(self) -> tuple[Code, dict[int, CurveSource]]:
        every = tuple((p.number, p.curve, p.curve.cofactor, p.operations) for p in self.per_curve)
        return _compile_serial(every, self.design)


def _number(curve: Curve, index: int) -> int:
    return LOADED if isinstance(curve, AnyCurve) else index


def _planned(curves: tuple[Curve, ...], design: Design, target: str, names: OperationNames) -> Plan:
    if len(curves) == 1 and not design.any_curve:
        public = chosen_operations(
            curves[0], names, lambda op: not _obstacle(curves[0], design, op)
        )
        return Plan(curves[0], design, target, OperationSet(public))
    every = members(curves, design, names, lambda curve, op: _obstacle(curve, design, op))
    return Plan(curves[0], design, target, every[0][1], tuple(every))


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


def _completed(curve: Curve, design: Design, operations: OperationSet) -> OperationSet:
    """The operations, with those that the vault's script adds."""
    blinds_itself = design.is_serial and design.harden and operations.seals
    operations = replace(operations, blinds_itself=blinds_itself)
    asked = asked_in(_script(curve, design, operations).steps)
    return replace(operations, private=tuple(each for each in asked if each.code is None))


def _script(curve: Curve, design: Design, operations: OperationSet) -> Script:
    in_rows = design.is_serial and design.cores == 1
    setting = ScriptSetting(design.harden, design.overlaps_jobs, in_rows, tuple(operations.blinded))
    return _written(curve, operations.public, setting)


@lru_cache(maxsize=64)
def _written(curve: Curve, operations: tuple[Operation, ...], setting: ScriptSetting) -> Script:
    return vault_script(curve, sorted(operations, key=OPERATIONS.index), setting)


def _methods(design: Design, operations: OperationSet, script: Script) -> dict[Operation, Methods]:
    methods = {operation: design.methods_for(operation.name) for operation in operations}
    for operation in operations.in_vault:  # A private one takes the methods of its first user.
        for asked in script.asked_by(operation):
            methods.setdefault(asked, methods[operation])
    return methods


def _context(curve: Curve, design: Design, operations: OperationSet) -> Context:
    return Context(
        field=curve.field,
        width=curve.field.m,
        operand_bits=curve.scalar_bits,
        scalar_bits=curve.scalar_bits,
        order=curve.order,
        raw_key_bytes=curve.raw_key_bytes,
        operations=operations,
        hardening=_hardening(curve, design, operations),
    )


@lru_cache(maxsize=64)
def _compile(
    curve: Curve, cofactor: int | None, design: Design, operations: OperationSet
) -> Program:
    """``cofactor`` is part of the cache's key: a curve that knows it gets another program."""
    context = _context(curve, design, operations)
    methods = _methods(design, operations, _script(curve, design, operations))
    routines = core_routines(curve, operations, methods, design.formulas, context.hardening)
    # An operand has to hold a scalar if any routine takes one from there.
    takes_scalars = any(functions_of(routines, kind) for kind in (Scan, InRange))
    takes_scalars &= len(routines) > 1 or not design.is_batched  # That has its own way for k.
    if not (takes_scalars or curve.raw_key_bytes):
        context = replace(context, operand_bits=curve.field.m)
    return compile_routines(routines, design, context)


@lru_cache(maxsize=32)
def _compile_serial(
    curves: tuple[tuple[int, Curve, int | None, OperationSet], ...], design: Design
) -> tuple[Code, dict[int, CurveSource]]:
    """Each curve comes with its number, its cofactor and its operations."""
    sources = {}
    for number, curve, _, operations in curves:
        script, context = _script(curve, design, operations), _context(curve, design, operations)
        sources[number] = serial_source(
            curve, design, context, _methods(design, operations, script), script
        )
    return serial_code(design, sources), sources
