"""Prove a binary field's multipliers and squarers, at full size, on the netlist.

Every net of such a unit is a polynomial of degree at most two in its operands' bits, or else a
counter's, which is known. So the netlist can be run on symbols, and its outputs compared with the
field's. That takes no search. All that the unit held before, and its inputs in every other cycle,
are unknown, which shows that the result does not depend on them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..ir.functions import AddTerms, Function, Multiply, Square, ToInteger
from ..model.binary_field import BinaryField, set_bits
from ..model.normal_basis import NormalBasis
from ..rtl.linear import reduction_images
from ..units.custom import CustomUnit
from .netlist import Net, Netlist, ProofError, cofactor, monomials
from .solver import UndecidedError
from .subject import Subject, in_clock_cycles


class Polynomial(NamedTuple):
    """A polynomial over GF(2) in the bits of a, b and c, with a mask for each kind of term."""

    one: int = 0
    a: int = 0
    b: int = 0
    c: int = 0
    ab: int = 0
    """Bit i * m + j is the term a_i b_j."""


BitValue = Polynomial | int | None
"""A polynomial that is not constant, or a constant, or unknown."""

Feed = tuple[Sequence[Net], Mapping[int, Sequence[BitValue]]]
"""Some nets, and their values by cycle. In other cycles they are unknown."""


class Representation(NamedTuple):
    """The field, in the basis that a core keeps its values in."""

    field: BinaryField
    basis: NormalBasis | None = None

    def element(self, word: int) -> int:
        return self.basis.from_normal(word) if self.basis else word

    def word(self, element: int) -> int:
        return self.basis.to_normal(element) if self.basis else element

    def product_terms(self) -> list[int]:
        """For each bit of a * b, the terms a_i b_j that belong in it."""
        m, terms = self.field.m, [0] * self.field.m
        if self.basis is None:
            for degree, image in enumerate(reduction_images(self.field, 2 * m - 1)):
                rows = range(max(0, degree - m + 1), min(degree + 1, m))
                diagonal = sum(1 << i * m + degree - i for i in rows)
                for bit in set_bits(image):
                    terms[bit] ^= diagonal
            return terms
        for gap in range(m):  # Squaring turns both factors and their product by one place.
            for bit in set_bits(
                self.word(self.field.multiply(self.element(1), self.element(1 << gap)))
            ):
                for i in range(m):
                    terms[(bit + i) % m] ^= 1 << i * m + (i + gap) % m
        return terms


def variables(name: str, m: int) -> list[BitValue]:
    return [Polynomial(**{name: 1 << i}) for i in range(m)]


def run(
    netlist: Netlist, feeds: Sequence[Feed], result: Sequence[Net], cycles: int
) -> list[BitValue]:
    """What ``result`` is, so many cycles after cycle 0."""
    m, resets = len(result), netlist.resets
    forced = {*resets, *(net for nets, _ in feeds for net in nets)}
    order = netlist.cone(result, forced, clocked=True)
    flops = {
        net: netlist.flops[net].d for net in order if net in netlist.flops and net not in forced
    }
    gates = [
        (net, *netlist.gates[net]) for net in order if net in netlist.gates and net not in forced
    ]
    uses = Counter([*result, *flops.values(), *(net for *_, inputs in gates for net in inputs)])
    state: dict[Net, BitValue] = {}
    for cycle in range(cycles + 1):
        values, left = state, dict(uses)
        for nets, by_cycle in feeds:
            values.update(zip(nets, by_cycle.get(cycle, ()), strict=False))
        values |= {0: 0, 1: 1} | dict.fromkeys(resets, 0)
        for net, table, inputs in gates:
            values[net] = _gate(table, [values.get(source) for source in inputs], m)
            for source in inputs:  # Forms are large, so each is dropped after its last use.
                left[source] -= 1
                if not left[source]:
                    values.pop(source, None)
        state = {q: values.get(d) for q, d in flops.items()}
    return [values.get(net) for net in result]


def _gate(table: int | None, inputs: list[BitValue], m: int) -> BitValue:
    if table is None:
        return None
    table, used = cofactor(table, tuple(v if isinstance(v, int) else None for v in inputs))
    forms = [form for i in used if isinstance(form := inputs[i], Polynomial)]
    if len(forms) < len(used):
        return None
    if not forms or (len(forms), table) == (1, 0b10):
        return forms[0] if forms else table
    one = a = b = c = ab = 0
    for monomial in monomials(table, len(forms)):
        match (
            sorted((forms[i] for i in monomial), key=lambda form: form.b)
            if len(monomial) > 1
            else [forms[i] for i in monomial]
        ):
            case []:
                one ^= 1
            case [term]:
                one, a, b, c = one ^ term.one, a ^ term.a, b ^ term.b, c ^ term.c
                ab = ab ^ term.ab if ab else term.ab
            case [Polynomial(0, left, 0, 0, 0), Polynomial(0, 0, right, 0, 0)]:
                ab ^= sum(right << i * m for i in set_bits(left))
            case _:
                return None
    return Polynomial(one, a, b, c, ab) if a or b or c or ab else one


def expected_product(space: Representation, fixed: Mapping[str, int]) -> list[BitValue]:
    """a * b + c. An operand that the core only ever gives one value is ``fixed`` at it."""
    field = space.field
    forms = [Polynomial(ab=terms) for terms in space.product_terms()]
    for name, other in ("ab", "ba"):
        if other in fixed:
            factor = space.element(fixed[other])
            images = [
                space.word(field.multiply(factor, space.element(1 << i))) for i in range(field.m)
            ]
            forms = _linear(name, images)
    if "c" in fixed:
        return [form._replace(one=fixed["c"] >> i & 1) for i, form in enumerate(forms)]
    return [form._replace(c=1 << i) for i, form in enumerate(forms)]


def _linear(name: str, images: Sequence[int]) -> list[Polynomial]:
    rows = [0] * len(images)
    for i, image in enumerate(images):
        for bit in set_bits(image):
            rows[bit] |= 1 << i
    return [Polynomial(**{name: row}) for row in rows]


def _expected(
    space: Representation, function: Function, fixed: Mapping[str, int]
) -> Sequence[BitValue]:
    if function == Multiply():
        return expected_product(space, fixed)
    field = space.field
    if function == ToInteger():
        return _linear("a", [space.element(1 << i) for i in range(field.m)])
    times = function.times if isinstance(function, Square) else 0
    if space.basis:
        return _linear("a", [1 << (i + times) % field.m for i in range(field.m)])
    return _linear("a", [field.square(1 << i, times) for i in range(field.m)])


def prove_units(subject: Subject) -> Iterator[str]:
    """Each function of each multiplier, squarer and converter. Yields what has been proved."""
    program = subject.plan.program
    assert isinstance(program.context.field, BinaryField)
    space = Representation(program.context.field, subject.plan.basis)
    for name, used in program.units.items():
        functions = [
            f for f in used.functions if isinstance(f, Multiply | Square | AddTerms | ToInteger)
        ]
        for function in functions:
            _prove(subject, space, name, function)
        if Multiply() in functions:
            yield f"{name} gives the field's product"
        elif ToInteger() in functions:
            yield f"{name} gives the polynomial basis"
        elif functions:
            powers = sorted(f.times if isinstance(f, Square) else 0 for f in functions)
            yield f"{name} gives a^(2^j) for j = {', '.join(map(str, powers))}"


def _prove(subject: Subject, space: Representation, name: str, function: Function) -> None:
    used, m = subject.plan.program.units[name], space.field.m
    latency, interval = in_clock_cycles(timing := subject.timing(name, function))
    start, mode = subject.controls(name, function)
    feeds: list[Feed] = [
        (start, {cycle: [int(cycle == 0)] for cycle in range(interval)}),
        (list(mode), {0: list(mode.values())}),
    ]
    fixed = {"c": 0}
    for port in timing.ports:
        nets = subject.wire(f"datapath.{name}_{port.name}")
        fixed.pop(port.name, None)
        if max(nets) < 2:
            fixed[port.name] = sum(net << i for i, net in enumerate(nets))
        else:
            feeds.append((nets, {port.offset: variables(port.name, m)}))
    found = run(subject.netlist, feeds, subject.wire(f"datapath.{name}_result"), latency)
    if None in found and isinstance(used.unit, CustomUnit):
        raise UndecidedError(
            f"whether {name} gives the field's product: its logic is of another kind"
        )
    for bit, (form, right) in enumerate(zip(found, _expected(space, function, fixed), strict=True)):
        if form != right:
            raise ProofError(f"bit {bit} of {name}'s result is wrong after {latency} cycles")
