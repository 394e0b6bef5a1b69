"""Plays a program's control words."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import eq
from typing import Any, NamedTuple

from amaranth import Const, Module, Mux, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ..compiler.microcode import ControlWord, Program, Setting
from ..protocol.opcodes import OPCODE_BITS, Opcode
from ..rtl.logic import index_width, mux_tree
from ..rtl.ring import Ring

_IDLE = ControlWord({"idle": Setting(1, 1), "begin": Setting(1, 1)}, cycles=1)


class ControlField(NamedTuple):
    """A control field as the datapath takes it."""

    width: int
    code: Callable[[int], int] = int
    """Turns the program's value into the datapath's."""


def control_layout(fields: Mapping[str, ControlField]) -> data.StructLayout:
    return data.StructLayout({name: field.width for name, field in fields.items()})


class ControlStore:
    """The stored words: each field; and, where a flag may steer it, which flag and to what."""

    def __init__(self, program: Program, fields: Mapping[str, ControlField]) -> None:
        words = (*program.words, _IDLE)
        self.steering: dict[str, list[int]] = {}
        members = {"again": index_width(max(word.cycles for word in words))}
        self.words = [{"again": word.cycles - 1} for word in words]
        for name, (width, code) in fields.items():
            settings = [word.settings.get(name, Setting(0, 0)) for word in words]
            flags = self.steering[name] = sorted({s.flag for s in settings if s.flag is not None})
            members[name] = width
            if flags:
                members |= {f"{name}_toggle": width, f"{name}_flag": index_width(len(flags))}
            for stored, setting in zip(self.words, settings, strict=True):
                stored[name] = code(setting.if_clear)
                if setting.flag is not None:
                    stored[f"{name}_toggle"] = code(setting.if_clear) ^ code(setting.if_set)
                    stored[f"{name}_flag"] = flags.index(setting.flag)
        self.layout = data.StructLayout(members)
        self.bits = [self.layout.const(word).as_bits() for word in self.words]


class Sequencer(wiring.Component):
    """Fetches a word, settles the fields that depend on a flag, and registers the outcome.

    The program is a circle that ends in an idle word. Which word comes next depends on counters
    and on the operation that was asked for. The flags, which hold all that is known of the data,
    only choose between field values, unless the program has a conditional jump.
    A reset leads to the wipe, by way of a word that begins a request but does not wait for one.
    With several lanes, each has its own place in the program, and they take turns cycle by cycle.

    Ports
    -----
    hold : In(1), keeps the word that is in force. The idle word lasts only as long as that.
    flags : In(len(program.flags))
    op : In, the request's, read as it is accepted. Only if the program has several entries.
    control : Out(a struct of ``fields``)
    upcoming : Out(the same), ``control`` a cycle early.
    planned : Out(the same), two cycles early. Only with several lanes.
    """

    def __init__(self, program: Program, fields: Mapping[str, ControlField]) -> None:
        self._loops, self._lanes = program.loops, program.context.lanes
        self._jumps, self._entries = program.jumps, program.entries
        self._start = program.wipe.word
        self._store = ControlStore(program, fields)
        control = control_layout(fields)
        ports = {"control": Out(control), "upcoming": Out(control)}
        if self._lanes > 1:
            ports["planned"] = Out(control)
        if program.has_opcodes:
            ports["op"] = In(OPCODE_BITS)
        super().__init__({"hold": In(1), "flags": In(len(program.flags)), **ports})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        store, lanes, last = self._store, self._lanes, len(self._store.words) - 1
        start, most_passes = self._start, dict[int, int]()
        for loop in self._loops:
            most_passes[loop.depth] = max(most_passes.get(loop.depth, 2), loop.passes)
        address = Ring(m, lanes, range(last + 1), "address", init=start)
        counters = {
            n: Ring(m, lanes, range(most), f"passes_{n}") for n, most in most_passes.items()
        }
        word = Ring(m, lanes, store.layout, "word", init=store.words[-1] | {"idle": 0})
        control = Ring(m, lanes, self.control.shape(), "control")
        m.d.comb += [self.control.eq(control.now), self.upcoming.eq(control.soon)]
        if lanes > 1:
            m.d.comb += self.planned.eq(control.sooner)

        # Block RAM would cost a whole tile, and its slow output would be in the critical path.
        m.submodules.rom = rom = memory.Memory(
            shape=store.layout.size, depth=last + 1, init=store.bits, attrs={"rom_style": "logic"}
        )
        read = rom.read_port(domain="comb")
        read.addr.name, read.data.name = "rom_address", "rom_word"

        def ahead(ring: Ring, logic: Callable[[Any], Any], name: str, *, at_reset: int) -> Any:
            """Logic on a ring's value, done a cycle early if there are lanes to hide that."""
            if lanes == 1:
                return logic(ring.now)
            value = logic(ring.soon)
            register = Signal(len(value), name=name, init=at_reset)
            m.d.sync += register.eq(value)
            return register

        def fetch(at: Signal) -> Signal:
            m.d.comb += read.addr.eq(at)
            return read.data

        fetched = ahead(address, fetch, "fetched", at_reset=store.bits[start])
        following = ahead(
            address, lambda at: Mux(at == last, 0, at + 1), "following", at_reset=start + 1
        )
        repeats = ahead(word, lambda w: w.again.any(), "repeats", at_reset=0)
        ends = [
            (
                ahead(address, partial(eq, loop.last), f"loop_{i}_end", at_reset=0),
                ahead(
                    counters[loop.depth], partial(eq, loop.passes - 1), f"loop_{i}_done", at_reset=0
                ),
            )
            for i, loop in enumerate(self._loops)
        ]

        leaps = [
            ahead(address, partial(eq, jump.at), f"jump_{i}", at_reset=0)
            for i, jump in enumerate(self._jumps)
        ]

        with m.If(~self.hold):
            for name, numbers in store.steering.items():
                value = word.now[name]
                if numbers:
                    flag = mux_tree(word.now[f"{name}_flag"], [self.flags[n] for n in numbers])
                    value ^= Mux(flag, word.now[f"{name}_toggle"], Const(0))
                m.d.comb += control.next[name].eq(value)

            with m.If(repeats):
                m.d.comb += word.next.again.eq(word.now.again - 1)
            with m.Else():
                m.d.comb += [word.next.eq(fetched), address.next.eq(following)]
                for loop, (at_end, done) in zip(self._loops, ends, strict=True):
                    passes = counters[loop.depth]
                    with m.If(at_end & done):
                        m.d.comb += passes.next.eq(0)
                    with m.Elif(at_end):
                        m.d.comb += [passes.next.eq(passes.now + 1), address.next.eq(loop.first)]
                for jump, here in zip(self._jumps, leaps, strict=True):
                    with m.If(here if jump.unless is None else here & ~self.flags[jump.unless]):
                        m.d.comb += address.next.eq(jump.to)
                for opcode, entry in self._entries.items():
                    if opcode is not Opcode.MULTIPLY:  # Its words follow those that all share.
                        with m.If(control.now.idle & (self.op == opcode)):
                            m.d.comb += address.next.eq(entry.word)
        return m
