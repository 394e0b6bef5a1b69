"""The operands of two batches: the one that runs, and the one that is being gathered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...ir.functions import Function, Load
from ...ir.unit import Context, Cost, Timing, Unit
from ...model.bounds import Bounds
from ...rtl.logic import delay, index_width
from ...rtl.rams import READ_STAGES, BlockRam
from ...rtl.targets import mux_luts


def filing_layout(members: int, context: Context) -> data.StructLayout:
    """An operand on its way in. While it is not ``valid``, its word is 0."""
    place = {"member": index_width(members), "lane": index_width(context.lanes)}
    return data.StructLayout({**place, "valid": 1, "word": _bits(context)})


def _bits(context: Context) -> int:
    return max(context.operand_bits, context.scalar_bits)


@dataclass(frozen=True, kw_only=True)
class QueuedInputsUnit(Unit):
    """A RAM with a word for each member of each lane's request, in two banks."""

    name: str = "inputs"
    members: tuple[str, ...]

    def timing(self, function: Function, context: Context) -> Timing | None:
        return Timing(1 + READ_STAGES) if isinstance(function, Load) else None

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        assert isinstance(function, Load)
        return self.members.index(function.member)

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        return Bounds(0, (1 << _bits(context)) - 1)

    def wipe_cycles(self, functions: Sequence[Function], context: Context) -> int:
        return (2 << index_width(len(self.members)) + index_width(context.lanes)) + 1

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        """With the multiplexer that files a request's members one by one."""
        return Cost(100 + _bits(context) * (1 + mux_luts(len(self.members), context.target)))

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return QueuedInputs(filing_layout(len(self.members), context))


class QueuedInputs(wiring.Component):
    """After three cycles, ``result`` is member ``mode`` of the ``lane``'s request in ``bank``.

    ``filing`` writes to the other bank. While ``wipe`` is high, a word is zeroed in each cycle.
    """

    def __init__(self, filing: data.StructLayout) -> None:
        member, lane, _, word = filing.members.values()
        inputs = {"mode": member, "lane": lane, "bank": 1, "wipe": 1, "filing": filing}
        super().__init__(
            {name: In(shape) for name, shape in inputs.items()} | {"result": Out(word)}
        )

    def elaborate(self, platform: Any) -> Module:
        m, filing = Module(), self.filing
        read = delay(m, Cat(self.mode, self.lane, self.bank), "read_address")
        written, writes = Signal(len(read), name="write_address"), Signal(name="writes")
        m.d.sync += [
            written.eq(Mux(self.wipe, written + 1, Cat(filing.member, filing.lane, ~self.bank))),
            writes.eq(filing.valid | self.wipe),
        ]
        words = BlockRam(m, "words", len(self.result), 1 << len(read))
        words.write(written, delay(m, filing.word, "word"), writes)
        m.d.comb += self.result.eq(words.read(read))
        return m
