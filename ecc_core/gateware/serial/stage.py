"""What passes between the stages of a word-serial core, and the logic that they all use."""

from collections.abc import Callable

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...designs.passage import Spans
from ...designs.plan import Plan
from ...ir.rows import WINDOW_BITS, Row
from ...protocol.codes import SLOT_BITS, STATUS_BITS
from ...protocol.loading import CURVE_BITS
from ...rtl.logic import index_width, named, one_of
from ...rtl.lookahead import Lookahead
from ...rtl.parity import next_upset

LANES = WINDOW_BITS // 8


def place_layout(plan: Plan) -> data.StructLayout:
    """A word of a row, as the window counts them."""
    passage = plan.passage
    words = max(span.stop for span in (passage.incoming | passage.outgoing).values())
    return data.StructLayout({"word": index_width(words), "row": index_width(len(Row))})


def window_signature(plan: Plan) -> wiring.Signature:
    """``word`` is what ``read`` named a cycle ago. ``write`` changes the bytes of its ``lanes``.

    A stage's window is open only while that stage is ``ready``.
    """
    place = place_layout(plan)
    write = data.StructLayout({"at": place, "data": WINDOW_BITS, "lanes": LANES})
    return wiring.Signature({"read": Out(place), "write": Out(write), "word": In(WINDOW_BITS)})


def job_layout(plan: Plan) -> data.StructLayout:
    """A request without its numbers, and what the door has found out about it.

    Of its curve, that is the ``words`` of a row and the ``order_bits``. ``is_wide_digest`` says
    that ``x2`` has more bits than the order.
    """
    fields = {name: plan.request_fields.get(name, 1) for name in ("flags", "length")}
    fields |= {"slot": SLOT_BITS, "curve": CURVE_BITS, "is_wide_digest": 1}
    ram = plan.code.ram
    sizes = {"words": ram.words.bit_length(), "order_bits": ram.row_bits.bit_length()}
    return data.StructLayout(plan.operations.asked | fields | sizes)


def stage_signature(plan: Plan) -> wiring.Signature:
    """A stage that is ``ready`` takes a ``job`` at ``start``, which holds until it is ``done``.

    ``start`` and ``done`` last for one cycle. ``status`` counts in that of ``done``.
    """
    asking = {"start": Out(1), "job": Out(job_layout(plan)), "window": Out(window_signature(plan))}
    return wiring.Signature(asking | {"ready": In(1), "done": In(1), "status": In(STATUS_BITS)})


def per_curve(plan: Plan, number: Value, value_of: Callable[[Plan], Value | int]) -> Value:
    """A value that depends on the curve of this number, which has to be one of the core's."""
    if not plan.has_several_curves:
        return Value.cast(value_of(plan))
    return one_of([(number == each.number, value_of(each)) for each in plan.per_curve])


class RowWalk:
    """Adds counters to a module, which go through some spans at a word in each cycle.

    Attributes
    ----------
    start : drive it high for a cycle. The walk begins in the next.
    active, at, ends : whether a word is being visited; its place; and whether it is the last.
    upset : if it is ``guarded``, high soon after a bit of it has flipped. Such a walk also starts
        from its first word wherever a flip has left it.
    """

    def __init__(
        self, m: Module, name: str, spans: Spans, place: data.StructLayout, *, guarded: bool
    ) -> None:
        rows = list(spans)
        first = {"row": int(rows[0]), "word": spans[rows[0]].start}
        active, at = Lookahead(m, 1, f"{name}_active"), Lookahead(m, place, f"{name}_at", first)
        self.start = Signal(name=f"{name}_start")
        self.active, self.at = active.now, at.now

        def by_row(values: list[int]) -> Value:
            if len(set(values)) == 1:
                return Const(values[0])
            return one_of([(self.at.row == row, n) for row, n in zip(rows, values, strict=True)])

        ends_row = named(
            m, f"{name}_ends_row", self.at.word == by_row([spans[r][-1] for r in rows])
        )
        self.ends = named(m, f"{name}_ends", self.active & ends_row & self.is_in(rows[-1]))
        following = [*rows[1:], rows[0]]
        m.d.comb += active.next.eq(self.start | self.active & ~self.ends)
        with m.If(self.active & ends_row):
            m.d.comb += at.next.row.eq(by_row(list(map(int, following))))
            m.d.comb += at.next.word.eq(by_row([spans[row].start for row in following]))
        with m.Elif(self.active):
            m.d.comb += at.next.word.eq(self.at.word + 1)
        if guarded:
            self.upset = next_upset(m, active, at)
            with m.If(self.start):
                m.d.comb += at.next.eq(place.const(first))

    def is_in(self, *rows: Row) -> Value:
        return Cat(Const(0, 1), *(self.at.row == int(row) for row in rows)).any()
