"""Quotients modulo p, and all arithmetic modulo the group's order, on one set of skewed adders."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Divide, Function, Multiply, Product, Quotient, Residue
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..model.bounds import Bounds
from ..rtl.fanout import own_copy
from ..rtl.logic import delay, index_width, mux_tree, named
from ..rtl.lookahead import Lookahead
from ..rtl.skew import HalvingRegister, Skew, Wave, constant_limb
from ..rtl.targets import LUT_SIZES
from ..rtl.tree_shape import Span
from .divstep_stages import LOADING, STEP_LIMB_BITS, Action, DivstepShape, Stage, divsteps


@dataclass(frozen=True, kw_only=True)
class DivstepUnit(Unit):
    """A divider with fully reduced results. It does one thing at a time, in about a cycle for
    each bit of a product, and 2.3 for each bit of a quotient."""

    name: str = "divstep"
    limb_bits: int = STEP_LIMB_BITS

    def shape(self, functions: Sequence[Function], context: Context) -> DivstepShape:
        bits = max(context.scalar_bits, context.field.m)
        sizes = context.field.size, context.order, bits
        return DivstepShape(*sizes, tuple(functions), self.limb_bits)

    def timing(self, function: Function, context: Context) -> Timing | None:
        if not isinstance(function, Residue | Product | Quotient | Divide):
            return None
        if isinstance(function, Product) and function.halvings < context.scalar_bits:
            return None  # It takes a bit of b with each halving.
        names = "bac" if isinstance(function, Product) else "ba"
        ports = tuple(
            Port(name, (i,)) if _in_lockstep(context) else Port(name, offset=i)
            for i, name in enumerate(names)
        )
        cycles = self.shape([function], context).latency(function)
        return Timing(cycles, ports, interval=cycles, holds=True)

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        return Bounds(0, self.shape([function], context).modulus(function) - 1)

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        shape = self.shape(functions, context)
        per_bit = 6 if LUT_SIZES[context.target] == 6 else 11
        return Cost(per_bit * shape.width + 100, depth=5, carry=min(shape.width, self.limb_bits))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        shape, together = self.shape(functions, context), _in_lockstep(context)
        return DivstepArithmetic(shape, context.packing, together=together)


def _in_lockstep(context: Context) -> bool:
    """The core's next cycle may then be many of the clock's away, so all operands come at once."""
    timings = (unit.timing(Multiply(), context) for unit in context.units)
    return any(timing.lockstep for timing in timings if timing)


class DivstepArithmetic(wiring.Component):
    """Computes the function that ``mode`` picks from the shape's, by that function's stages.

    It divides by the steps of Bernstein and Yang, "Fast constant-time gcd computation and modular
    inversion" (2019), section 8, whose number is fixed and which look only at the lowest bits. They
    take (f, g) from (M, b) to (+-1, 0), and keep d b = f a and e b = g a modulo M: so the quotient
    is +-d. A product is Montgomery's, a bit at a time, which needs only the lowest bits too.

    It takes ``b`` and ``mode`` with ``start``; and ``a`` and then ``c`` in the cycles after, or
    ``together`` with them. ``result`` is right after the shape's latency, and holds until the next
    start.
    """

    def __init__(
        self,
        shape: DivstepShape,
        target: str = "generic",
        *,
        together: bool = False,
    ) -> None:
        self._shape, self._target, self._together = shape, target, together
        self._stages = [shape.stages(function) for function in shape.functions]
        self._multiples = sorted({s.multiple for each in self._stages for s in each} - {0})
        multiplies = any(isinstance(function, Product) for function in shape.functions)
        inputs = {name: In(shape.bits) for name in ("abc" if multiplies else "ab")}
        inputs["mode"] = In(index_width(len(shape.functions)))
        super().__init__({"start": In(1), **inputs, "result": Out(shape.bits)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        skew, stage = Skew(m, self._shape.limbs), self._sequence(m)
        f, d = skew.registers("f"), skew.registers("d")
        g, e = HalvingRegister(m, skew, "g"), HalvingRegister(m, skew, "e")
        negative = Lookahead(m, 1, "negative")
        m.d.comb += negative.next.eq(e.registers[-1].now[-1])
        lowest = f[0].now, g.registers[0].now, d[0].now, e.registers[0].now
        loads = self._loading(m, skew.spans)
        first = self._decide(m, stage.now, negative.now, *lowest)
        wave = skew.wave("step", first, [load.begins for load in loads])
        steps = wave.now

        f_terms = [_term(r.now, s.takes_f, s.swaps) for r, s in zip(f, steps, strict=True)]
        folds = self._target == "xc7"
        d_terms, multiples = self._addends(m, skew.spans, wave, d, early=not folds)
        total = skew.add("total", e.value, d_terms, steps[0].subtracts, folds=folds)
        halves = [step.halves for step in steps]
        g.take(skew.add("mixed", g.value, f_terms, steps[0].swaps), halves)
        e.take(skew.add("corrected", total, multiples, steps[0].lowers, folds=folds), halves)
        for i, step in enumerate(steps):
            with m.If(step.swaps):
                m.d.comb += f[i].next.eq(g.value.limbs[i])

        # All limbs are loaded at once, and then each waits for the first step to reach it.
        operand = self._operand(m, stage.now.actions.BEGIN)
        for i, (span, step, load) in enumerate(zip(skew.spans, steps, loads, strict=True)):
            with m.If(step.clears):
                m.d.comb += e.registers[i].next.eq(0)
            with m.If(load.begins):
                m.d.comb += f[i].next.eq(_surely_chosen(load.modulus, self._moduli, span))
                m.d.comb += g.registers[i].next.eq(operand[span.start : span.stop])
            with m.If(load.loads):
                m.d.comb += e.registers[i].next.eq(operand.shift_left(1)[span.start : span.stop])
            with m.If(load.loads | step.swaps):
                m.d.comb += d[i].next.eq(e.value.limbs[i])
            with m.If(load.alone):
                m.d.comb += d[i].next.eq(0)
        m.d.comb += self.result.eq(Cat(register.now for register in e.registers))
        return m

    @property
    def _moduli(self) -> list[int]:
        return sorted({stages[0].multiple for stages in self._stages})

    def _sequence(self, m: Module) -> Lookahead:
        """The stage that is in force, from a table of every function's."""
        longest = max(stage.cycles for stages in self._stages for stage in stages)
        actions = data.StructLayout({action.name: 1 for action in Action})
        fields = {"actions": actions, "multiple": len(self._multiples), "busy": 1}
        layout = data.StructLayout(fields | {"again": index_width(longest)})

        def encoded(stage: Stage) -> Value:
            multiple = sum((n == stage.multiple) << i for i, n in enumerate(self._multiples))
            row = {"actions": {stage.action.name: 1}, "multiple": multiple, "busy": 1}
            return Value.cast(layout.const(row | {"again": stage.cycles - 1}))

        table, entries = list[Value](), list[int]()
        for stages in self._stages:
            entries.append(len(table))
            table += [*map(encoded, stages[1:]), Const(0, layout.size)]
        stage = Lookahead(m, layout, "stage")
        following = Lookahead(m, index_width(len(table)), "following")
        with m.If(self.start):
            m.d.comb += stage.next.eq(mux_tree(self.mode, [encoded(s[0]) for s in self._stages]))
            m.d.comb += following.next.eq(mux_tree(self.mode, list(map(Const, entries))))
        with m.Elif(stage.now.again.any()):
            m.d.comb += stage.next.again.eq(stage.now.again - 1)
        with m.Elif(stage.now.busy):
            m.d.comb += stage.next.eq(mux_tree(following.now, table))
            m.d.comb += following.next.eq(following.now + 1)
        return stage

    def _decide(
        self, m: Module, stage: Any, negative: Value, f: Value, g: Value, d: Value, e: Value
    ) -> Any:
        """This cycle's step, from the stage, the lowest limbs, and e's last sign."""
        names = "halves", "swaps", "takes_f", "takes_d", "subtracts", "lowers", "clears"
        layout = data.StructLayout(dict.fromkeys(names, 1) | {"multiple": len(self._multiples)})
        step, does = Signal(layout, name="step"), stage.actions
        most = max(map(divsteps, self._moduli))
        delta = Lookahead(m, range(-most - 1, most + 1), "delta")  # less a half
        with m.If(does.BEGIN):
            m.d.comb += delta.next.eq(0)
        with m.Elif(does.DIVIDE):
            m.d.comb += delta.next.eq(Mux(g[0] & ~delta.now[-1], -delta.now, delta.now + 1))

        by_bits = named(m, "by_bits", does.DIVIDE | does.MULTIPLY)
        corrects = named(m, "corrects", does.CORRECT | does.MEND)
        sums = named(m, "sums", does.ADD | does.SUBTRACT | does.ORIENT | corrects)
        swaps = named(m, "swaps", does.DIVIDE & g[0] & ~delta.now[-1])
        takes_d = named(m, "takes_d", by_bits & g[0] | sums)
        raises = named(m, "raises", corrects & negative)
        takes_multiple = e[0] ^ takes_d & d[0] | does.CORRECT | raises
        m.d.comb += [
            step.halves.eq(by_bits | sums | does.HALVE),
            step.swaps.eq(swaps | does.COPY),
            step.takes_f.eq(does.DIVIDE & g[0]),
            step.takes_d.eq(takes_d),
            step.subtracts.eq(swaps | does.SUBTRACT | does.ORIENT & f[1]),
            step.multiple.eq(Mux(takes_multiple, stage.multiple, 0)),
            step.lowers.eq(~raises),
            step.clears.eq(does.CLEAR),
        ]
        return step

    def _addends(
        self, m: Module, spans: Sequence[Span], wave: Wave, d: Sequence[Lookahead], *, early: bool
    ) -> tuple[list[Value], list[Value]]:
        """The limbs that a step adds to e: those of +-d or 0, and those of a multiple of M.

        Xilinx's adders choose them in their own LUTs. Elsewhere, that takes several levels of logic
        ahead of two adders. So they can be chosen a cycle ``early``, in all limbs but the lowest.
        """

        def choose(step: Any, limb: Value, span: Span) -> tuple[Value, Value]:
            multiple = _chosen(step.multiple, self._multiples, span)
            multiple ^= step.lowers.replicate(span.bits)
            return _term(limb, step.takes_d, step.subtracts), multiple

        terms, multiples = [], []
        for i, span in enumerate(spans):
            if early and i:
                term, multiple = choose(wave.soon[i - 1], d[i].next, span)
                term = delay(m, term, f"d_term_{span.start}")
                multiple = delay(m, multiple, f"multiple_{span.start}")
            else:
                term, multiple = choose(wave.now[i], d[i].now, span)
            terms.append(term)
            multiples.append(multiple)
        return terms, multiples

    def _loading(self, m: Module, spans: Sequence[Span]) -> list[Any]:
        """For each limb, the controls of the stages that load operands. All take them at once.

        They have far to go, so they come from a queue of their own, and not from the stage.
        """
        flags = dict.fromkeys(("begins", "loads", "alone"), 1)
        layout = data.StructLayout(flags | {"modulus": len(self._moduli)})

        def encoded(stage: Stage) -> Value:
            begins = stage.action is Action.BEGIN
            modulus = 1 << self._moduli.index(stage.multiple) if begins else 0
            alone = stage.action is Action.LOAD_ALONE
            row = {"begins": begins, "loads": 1, "alone": alone, "modulus": modulus}
            return Value.cast(layout.const(row)).replicate(stage.cycles)

        queues = [Cat(encoded(s) for s in each if s.action in LOADING) for each in self._stages]
        loading = Lookahead(m, layout, "loading")
        queue = Lookahead(m, max(map(len, queues)) - layout.size, "loading_later")
        both = Cat(loading.next, queue.next)
        m.d.comb += both.eq(Mux(self.start, mux_tree(self.mode, queues), queue.now))
        now, soon = Value.cast(loading.now), Value.cast(loading.next)
        return [layout(own_copy(m, f"loading_{s.start}", now, soon, self._target)) for s in spans]

    def _operand(self, m: Module, second: Value) -> Value:
        """Each in turn. Where they come from one read port, this takes no multiplexer."""
        later = delay(m, self.a, "a", self._together)
        if "c" in self.signature.members:
            later = Mux(second, later, delay(m, self.c, "c", 2 * self._together))
        operand = Lookahead(m, len(self.a), "operand")
        m.d.comb += operand.next.eq(Mux(self.start, self.b, later))
        return Cat(operand.now, Const(0, self._shape.width - len(self.a)))


def _term(word: Value, enable: Value, subtract: Value) -> Value:
    """The word or 0, inverted if it is to be subtracted."""
    part = Mux(enable, word, 0)
    return Mux(subtract, ~part, part)


def _chosen(enables: Value, constants: Sequence[int], span: Span) -> Value:
    """A span of the bits of the constant whose enable is set, or 0."""
    parts = (constant_limb(constant, span) for constant in constants)
    return reduce(or_, (Mux(on, part, 0) for on, part in zip(enables, parts, strict=True)))


def _surely_chosen(enables: Value, constants: Sequence[int], span: Span) -> Value:
    """As ``_chosen``, if some enable is known to be set: the bits that all share need no logic."""
    common = reduce(and_, constants)
    own = _chosen(enables, [constant ^ common for constant in constants], span)
    return own | constant_limb(common, span)
