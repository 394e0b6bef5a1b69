"""The only place where the scalar is kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..ir.functions import Function, IsIntact, NextBit, NextDigit, NextSwap, Scan
from ..ir.recoding import Recoding
from ..ir.unit import Context, Cost, Port, Timing, Unit
from ..model.bounds import Bounds
from ..rtl.blinder import Blinder, blinding_cycles, tallying_cycles
from ..rtl.logic import delay, held, index_width, named, one_of
from ..rtl.scalar_reader import ScalarReader
from ..rtl.targets import mux_luts, target_luts
from ..rtl.tree_shape import LIMB_BITS
from .digit_reader import DIGIT_LATENCY, DigitReader


@dataclass(frozen=True, kw_only=True)
class ScalarUnit(Unit):
    """Reads the scalar: its bits as flags, or its digits. A hardened one blinds it first."""

    name: str = "scalar"
    readings: int
    """The most bits that a routine reads of one scalar."""

    def timing(self, function: Function, context: Context) -> Timing | None:
        if function == Scan():
            hardening = context.hardening
            return Timing(blinding_cycles(hardening) if hardening else 0, (Port("a"),))
        if isinstance(function, NextDigit) and not function.recoding.expanded:
            # A check of the scalar has to wait until the last digit has been counted in.
            tallying = tallying_cycles(2 * function.recoding.size) if context.hardening else 0
            return Timing(DIGIT_LATENCY, interval=DIGIT_LATENCY + tallying)
        return Timing(0) if isinstance(function, NextBit | NextSwap | IsIntact) else None

    def mode(self, function: Function, functions: Sequence[Function], context: Context) -> int:
        fields = {
            "scan": function == Scan(),
            "check": isinstance(function, IsIntact),
            "swap": function == NextSwap(),
            "digit": sum(
                (function == NextDigit(r)) << i for i, r in enumerate(_recodings(functions))
            ),
            "count": _counts(functions).index(function.readings)
            if isinstance(function, IsIntact)
            else 0,
        }
        layout = _mode_layout(functions)
        return layout.const({name: fields[name] for name in layout.members}).as_bits()

    def cost(self, functions: Sequence[Function], context: Context) -> Cost:
        bits, target = context.scalar_bits, context.target
        luts = mux_luts(bits, target) + 25
        luts += sum(mux_luts(len(r.bits), target) + 25 for r in _recodings(functions))
        if context.hardening:
            return Cost(luts + target_luts(3 * bits, target), carry=min(bits + 2, LIMB_BITS))
        return Cost(luts)

    def bounds(self, function: Function, context: Context, *operands: Bounds) -> Bounds:
        assert isinstance(function, NextDigit)
        return Bounds(0, (1 << function.recoding.size + bool(context.hardening)) - 1)

    def build(self, functions: Sequence[Function], context: Context) -> wiring.Component:
        return ScalarStore(functions, context, self.readings)


def _counts(functions: Sequence[Function]) -> list[int]:
    return [function.readings for function in functions if isinstance(function, IsIntact)]


def _recodings(functions: Sequence[Function]) -> list[Recoding]:
    return [function.recoding for function in functions if isinstance(function, NextDigit)]


def _mode_layout(functions: Sequence[Function]) -> data.StructLayout:
    """Only the fields that tell these functions apart."""
    widths = {
        "scan": int(Scan() in functions),
        "swap": int(NextSwap() in functions and NextBit() in functions),
        "digit": len(_recodings(functions)),
        "check": int(bool(_counts(functions))),
        "count": index_width(len(_counts(functions))) if _counts(functions) else 0,
    }
    return data.StructLayout({name: width for name, width in widths.items() if width})


class ScalarStore(wiring.Component):
    """A scalar and its readers. ``flag`` answers in the cycle of ``start``.

    If it can ``Scan``, its scalar is ``a``. Otherwise it takes ``request_k`` at ``begin``.
    If it has recodings, ``result`` is a digit.
    """

    def __init__(self, functions: Sequence[Function], context: Context, readings: int) -> None:
        self._functions, self._context, self._readings = functions, context, readings
        self._layout = _mode_layout(functions)
        ports = {"begin": 1, "start": 1}
        ports["a" if Scan() in functions else "request_k"] = context.scalar_bits
        if self._layout.size:
            ports["mode"] = self._layout.size
        if context.hardening:
            ports["request_entropy"] = context.hardening.entropy_bits
        outputs = {"flag": Out(1)}
        if recodings := _recodings(functions):
            outputs["result"] = Out(max(each.size for each in recodings) + bool(context.hardening))
        super().__init__({name: In(width) for name, width in ports.items()} | outputs)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        functions, hardening = self._functions, self._context.hardening
        mode = {"scan": Const(0), "check": Const(0), "swap": Const(NextSwap() in functions)}
        mode |= {name: self._layout(self.mode)[name] for name in self._layout.members}
        reads_bit = self.start & ~mode["scan"] & ~mode["check"]
        step = named(m, "step", reads_bit & ~mode["digit"].any() if "digit" in mode else reads_bit)
        size = max((recoding.size for recoding in _recodings(functions)), default=0)
        if Scan() in functions:
            k, load = self.a, self.start & mode["scan"]
        else:
            k, load = self.request_k, self.begin

        if hardening:
            m.submodules.blinder = blinder = Blinder(
                hardening, len(k), _counts(functions), 2 * size
            )
            m.d.comb += [
                blinder.r.eq(self.request_entropy[hardening.scale_bits :]),
                blinder.idle.eq(self.begin),
                blinder.k.eq(k),
                blinder.start.eq(load),
                blinder.step.eq(step),
                blinder.mode.eq(mode["count"]),
            ]
            k, load = blinder.blinded, blinder.done

        if size:
            tallies, tally = self._read_digits(m, k, load, Mux(self.start, mode["digit"], 0))
            if hardening:
                m.d.comb += [blinder.tallies.eq(tallies), blinder.tally.eq(tally)]

        m.submodules.reader = reader = ScalarReader(
            len(k), readings=self._readings, copies=not hardening
        )
        m.d.comb += [reader.k.eq(k), reader.load.eq(load), reader.start.eq(step)]
        m.d.comb += self.flag.eq(
            flag := named(m, "read", Mux(mode["swap"], reader.swap, reader.bit))
        )

        if hardening:  # It checks the bits that the flags imply, which is what the method saw.
            last = Signal(reset_less=True)
            m.d.comb += blinder.bit.eq(flag ^ last & mode["swap"])
            m.d.sync += last.eq(Mux(load, 0, Mux(step, blinder.bit, last)))
            with m.If(mode["check"]):
                m.d.comb += self.flag.eq(blinder.flag)
        return m

    def _read_digits(self, m: Module, k: Value, load: Value, starts: Value) -> tuple[Value, Value]:
        """Drive ``result``. Return whether it is a digit, and that digit's ``tally``."""
        hardened = bool(self._context.hardening)
        scalar = k if hardened else held(m, "whole", k, load)
        earlier = held(m, "earlier", scalar, load)
        starts = named(m, "digit_starts", starts)
        ready, readers = delay(m, starts, "digit_ready", DIGIT_LATENCY), []
        for i, recoding in enumerate(_recodings(self._functions)):
            m.submodules[f"digits_{i}"] = reader = DigitReader(recoding, len(k), parity=hardened)
            m.d.comb += [reader.scalars.eq(Cat(scalar, earlier)), reader.load.eq(load)]
            m.d.comb += reader.start.eq(starts[i])
            readers.append((ready[i], reader))
        m.d.comb += self.result.eq(one_of([(on, reader.digit) for on, reader in readers]))
        return ready.any(), one_of([(on, reader.tally) for on, reader in readers])
