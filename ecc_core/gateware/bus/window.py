"""A word-serial core whose RAM the bus reads and writes, so that no number needs a register."""

from typing import Any

from amaranth import Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...designs.passage import OPERAND_ROWS, RESULT_ROWS
from ...designs.plan import Plan
from ...ir.rows import WINDOW_BITS, Row, window_words
from ...rtl.logic import one_of
from ..reset import ResetWiper
from ..serial.core import RowCore
from ..serial.stage import LANES
from . import register_map as rm

_PLACE_BITS = (rm.NUMBER_WORDS - 1).bit_length()
_ROWS = OPERAND_ROWS | {"entropy": Row.ENTROPY, "data": Row.DATA}
_ROWS |= {f"out_{name}": row for name, row in RESULT_ROWS.items()}


def has_window(plan: Plan) -> bool:
    """Several processors take whole numbers from what they share, so those keep the registers."""
    return plan.design.is_serial and plan.design.cores == 1


class WindowedCore(wiring.Component):
    """A ``RowCore``, whose window has the addresses of the register map.

    Ports
    -----
    Those of the ``RowCore``, but in place of its window:
    address : In, that of an access, in words.
    is_operand, is_result : Out(1), whether that is a word of one.
    data, lanes : In, a write to an operand, a cycle after its address.
    word : Out, a cycle after its address: that of a result, if the response has one.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._core = plan, RowCore(plan)
        passed = {
            name: each for name, each in self._core.signature.members.items() if name != "window"
        }
        inputs = {"address": In(rm.ADDRESS_BITS - 2), "data": In(WINDOW_BITS), "lanes": In(LANES)}
        outputs = {"is_operand": Out(1), "is_result": Out(1), "word": Out(WINDOW_BITS)}
        super().__init__(passed | inputs | outputs)

    def elaborate(self, platform: Any) -> Module:
        m, plan = Module(), self._plan
        m.submodules.rows = core = ResetWiper(self._core)
        for name in filter(self.signature.members.__contains__, ("request", "response", "noise")):
            wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(core, name))
        if plan.seals:
            m.d.comb += core.root_secret.eq(self.root_secret)
        widths = plan.request_fields | {f"out_{name}": plan.operand_bits for name in "xy"}
        widths |= {"out_digest": plan.digest_bits} if plan.hashes else {}
        operands, results = (
            {
                r: window_words(widths[r.name])
                for r in registers
                if r.name in _ROWS and r.name in widths
            }
            for registers in (rm.OPERANDS, rm.RESULTS)
        )
        word, window = self.address[:_PLACE_BITS], core.window
        m.d.comb += [
            core.lost.eq(self.lost),
            self.is_operand.eq(self._within(operands)),
            self.is_result.eq(self._within(results)),
            window.read.word.eq(word),
            window.read.row.eq(self._row(results)),
            window.write.data.eq(self.data),
            window.write.lanes.eq(self.lanes),
            self.word.eq(window.word),
        ]
        m.d.sync += [window.write.at.word.eq(word), window.write.at.row.eq(self._row(operands))]
        if plan.design.harden:  # The entropy has two rows.
            words = plan.passage.words
            with m.If((self._row(operands) == Row.ENTROPY) & (word >= words)):
                m.d.sync += [
                    window.write.at.word.eq(word - words),
                    window.write.at.row.eq(Row.BLINDING),
                ]
        return m

    def _within(self, numbers: dict[rm.Register, int]) -> Value:
        words = (r.address // 4 + i for r, words in numbers.items() for i in range(words))
        return self.address.matches(*words)

    def _row(self, numbers: dict[rm.Register, int]) -> Value:
        """The row of the addressed register if it is one of these, and else any of theirs."""
        # Operands' registers differ in these bits of their address, and so do results'.
        number, (first, *others) = self.address[_PLACE_BITS:][:3], numbers
        choices = [
            (number == r.address // 4 >> _PLACE_BITS & 7, int(_ROWS[r.name])) for r in others
        ]
        is_other = one_of([(holds, 1) for holds, _ in choices])
        return Mux(is_other, one_of(choices), int(_ROWS[first.name]))
