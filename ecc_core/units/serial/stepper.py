"""Counts out the steps of each pass, and the gap after it."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate
from typing import Any, get_type_hints

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...ir.passes import FETCH_CYCLES, PASSES, Pass, PassAction, Place, gaps
from ...ir.serial import Op
from ...rtl.logic import delay, index_width, mux_tree, named, one_of
from ...rtl.lookahead import Lookahead
from ...rtl.parity import next_upset


def one_hot(kind: type[IntEnum]) -> data.StructLayout:
    """A bit for each member, but for the one that stands for none."""
    return data.StructLayout({member.name: 1 for member in kind if member})


PLACE = one_hot(Place)
PASS = data.StructLayout(
    {name: 1 if kind is bool else one_hot(kind) for name, kind in get_type_hints(Pass).items()}
    | {"is_last": 1}
)
"""A ``Pass``, and whether it is its instruction's last."""


def step_layout(words: int) -> data.StructLayout:
    """What a cycle issues.

    It is ``valid`` if it reads word i of x and word j of y; of y, without carries, the lower or the
    upper ``half``. A product's column ``keeps`` the sum so far, or ``shifts`` that of the last.
    A word is complete for ``target``, and is the lowest that goes there if it ``opens`` that.
    """
    flags = ("valid", "is_first", "is_final", "half", "keeps", "shifts", "opens")
    indices = dict.fromkeys("ij", index_width(words))
    return data.StructLayout(indices | dict.fromkeys(flags, 1) | {"target": PLACE})


def first_passes(ops: Sequence[Op]) -> dict[Op, int]:
    """The number of each op's first pass, which is how an instruction names it."""
    return dict(zip(ops, accumulate((len(PASSES[op]) for op in ops), initial=0), strict=False))


class Stepper(wiring.Component):
    """Runs one instruction after another, from a reset or from ``start`` until one responds.

    Parameters
    ----------
    sizes : the numbers of words that a row can have.

    Ports
    -----
    following : In, the first pass of the next instruction, two cycles before that is taken.
    words : In, the length of a row. It holds from ``start`` on.
    now : Out(``PASS``), the pass that is in force, from its first step to the end of its gap.
    step : Out(``step_layout``)
    acts : Out, high for the pass's action, in its cycle.
    takes : Out(1), the next instruction's first step follows this cycle.
    upset : Out(1), a bit of its state has flipped. Only if it is ``hardened``.
    """

    def __init__(
        self, ops: Sequence[Op], sizes: Sequence[int], word_bits: int, *, hardened: bool = False
    ) -> None:
        self._passes = [
            (each, i == len(PASSES[op]) - 1, tuple(gaps(op, n, word_bits)[i] for n in sizes))
            for op in ops
            for i, each in enumerate(PASSES[op])
        ]
        self._sizes, self._hardened = sizes, hardened
        inputs = {"start": 1, "following": index_width(len(self._passes))}
        inputs["words"] = max(sizes).bit_length()
        outputs = {"now": PASS, "step": step_layout(max(sizes)), "acts": one_hot(PassAction)}
        super().__init__(
            {name: In(shape) for name, shape in inputs.items()}
            | {name: Out(shape) for name, shape in outputs.items()}
            | {name: Out(1) for name in ("running", "takes", "upset")}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        longest = max(FETCH_CYCLES, *(gap for *_, by_size in self._passes for gap in by_size))
        flags = dict.fromkeys(("running", "stepping", "is_due"), 1)
        layout = data.StructLayout(flags | {"wait": longest.bit_length(), "pass": PASS})
        at_rest = {"wait": FETCH_CYCLES, "pass": {"is_last": 1}}
        state = Lookahead(m, layout, "state", init=at_rest | {"running": 1})
        now, soon = state.now, state.next
        number, upcoming = (Signal.like(self.following, name=n) for n in ("number", "upcoming"))
        m.d.sync += upcoming.eq(Mux(self.now.is_last, self.following, number + 1))
        m.d.comb += [
            self.now.eq(now["pass"]),
            self.running.eq(now.running),
            self.takes.eq(now.is_due & self.now.is_last),
            self.acts.eq(Mux(now.is_due, self.now.action, 0)),
            self.acts.REPEAT.eq(now.stepping & self.now.action.REPEAT),
        ]

        passes = [Const(_encoded(each, is_last), PASS.size) for each, is_last, _ in self._passes]
        following = PASS(named(m, "following_pass", mux_tree(upcoming, passes)))
        counters = self._count(m, now.stepping, now.is_due, following)
        gap = self._gap(m, upcoming)
        with m.If(~now.running | self.acts.RESPOND):
            m.d.comb += [soon.eq(layout.const(at_rest)), soon.running.eq(self.start)]
        with m.Elif(now.is_due):
            m.d.sync += number.eq(upcoming)
            m.d.comb += [soon["pass"].eq(following), soon.wait.eq(gap)]
            m.d.comb += [soon.stepping.eq(1), soon.is_due.eq(0)]
        with m.Elif(~now.stepping):
            m.d.comb += [soon.wait.eq(now.wait - 1), soon.is_due.eq(now.wait == 2)]
        with m.Elif(self.step.is_final):
            m.d.comb += [soon.stepping.eq(0), soon.is_due.eq(now.wait == 1)]
        if self._hardened:
            m.d.comb += self.upset.eq(next_upset(m, state, counters))
        return m

    def _gap(self, m: Module, number: Value) -> Value:
        """The gap after the pass of this number, for the length of the rows."""
        found: dict[tuple[int, ...], Value] = {}
        for by_size in dict.fromkeys(by_size for *_, by_size in self._passes):
            choices = [(self.words == n, gap) for n, gap in zip(self._sizes, by_size, strict=True)]
            varies = len(set(by_size)) > 1
            found[by_size] = delay(m, one_of(choices), "gap") if varies else Const(by_size[0])
        return mux_tree(number, [found[by_size] for *_, by_size in self._passes])

    def _count(self, m: Module, stepping: Value, begins: Value, following: Any) -> Lookahead:
        """Drive ``step``. In a product's column i rises and j falls, until either ends."""
        step, each = self.step, self.now
        flags = ("half", "is_first", "in_column", "is_upper", "opens", "flushes")
        layout = dict.fromkeys("ij", len(step.i)) | dict.fromkeys(flags, 1)
        counters = Lookahead(m, data.StructLayout(layout), "counters")
        now, soon, top = counters.now, counters.next, Const(self._sizes[0] - 1, len(step.i))
        if len(self._sizes) > 1:
            top = delay(m, (self.words - 1)[: len(step.i)], "top")

        multiplies = named(
            m, "multiplies", Cat(each.walk[n] for n in ("LOWER", "WHOLE", "UPPER")).any()
        )
        is_whole = named(m, "is_whole", ~(each.carryless & multiplies) | now.half)
        at_top = named(m, "at_top", now.i == top)
        ends_column = named(m, "ends_column", is_whole & (~multiplies | at_top | (now.j == 0)))
        reaches_top = each.walk.LINEAR | each.walk.LOWER | (now.j == top)
        completes = named(m, "completes", stepping & ends_column | now.flushes)
        m.d.comb += [
            step.valid.eq(stepping),
            step.i.eq(now.i),
            step.j.eq(now.j),
            step.half.eq(now.half),
            step.is_first.eq(now.is_first),
            step.is_final.eq(~each.walk.as_value().any() | is_whole & at_top & reaches_top),
            step.keeps.eq(stepping & now.in_column),
            step.shifts.eq(stepping & multiplies & ~now.in_column & ~now.is_first | now.flushes),
            step.opens.eq(now.opens),
            step.target.eq(Mux(completes, Mux(now.is_upper, each.upper, each.lower), 0)),
            soon.flushes.eq(stepping & step.is_final & each.upper.as_value().any()),
        ]
        with m.If(begins):
            m.d.comb += [soon.eq(0), soon.is_first.eq(1), soon.opens.eq(1)]
            m.d.comb += soon.j.eq(Mux(following.walk.UPPER, top, 0))
        with m.Elif(stepping):
            m.d.comb += [
                soon.is_first.eq(0),
                soon.half.eq(~is_whole),
                soon.in_column.eq(~ends_column),
            ]
            with m.If(ends_column):
                m.d.comb += [soon.opens.eq(at_top & ~now.is_upper), soon.is_upper.eq(at_top)]
            with m.If(~multiplies):
                m.d.comb += [soon.i.eq(now.i + 1), soon.j.eq(now.i + 1)]
            with m.Elif(ends_column & at_top):
                m.d.comb += [soon.i.eq(now.j + 1), soon.j.eq(top)]
            with m.Elif(ends_column):
                m.d.comb += [soon.i.eq(0), soon.j.eq(now.i + 1)]
            with m.Elif(is_whole):
                m.d.comb += [soon.i.eq(now.i + 1), soon.j.eq(now.j - 1)]
        return counters


def _encoded(each: Pass, is_last: bool) -> int:
    fields = {
        name: {value.name: 1} if isinstance(value, IntEnum) else value
        for name, value in each._asdict().items()
        if value
    }
    return PASS.const(fields | {"is_last": is_last}).as_bits()
