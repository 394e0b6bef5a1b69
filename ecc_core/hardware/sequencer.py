"""Plays a program's control words."""

from collections.abc import Mapping
from typing import Any

from amaranth import Const, Module, Mux, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ..program.microcode import Program, Setting, Word
from .logic import index_width, mux_tree

_IDLE = Word({"idle": Setting(1, 1)}, cycles=1)


class Sequencer(wiring.Component):
    """Fetches a word, settles the fields that depend on a flag, and registers the outcome.

    The program is a ring that stops at an idle word. Which word comes next depends on counters
    alone: the flags, which hold all that is known of the data, only choose between field values.

    Parameters
    ----------
    fields : the width of each control field that the datapath has.

    Ports
    -----
    start : In(1), leaves the idle word. The program's first word is in force in the next cycle.
    flags : In(len(program.flags))
    control : Out(a struct of ``fields`` and ``idle``)
    """

    def __init__(self, program: Program, fields: Mapping[str, int]) -> None:
        self._words, self._loops = (*program.words, _IDLE), program.loops
        self._fields = {**fields, "idle": 1}
        self._steering = {name: self._flags_of(name) for name in self._fields}
        control = data.StructLayout(self._fields)
        super().__init__({"start": In(1), "flags": In(len(program.flags)), "control": Out(control)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout = self._layout()
        contents = [self._encode(word) for word in self._words]
        # Block RAM would cost a whole tile, and its slow output would be in the critical path.
        m.submodules.rom = rom = memory.Memory(
            shape=layout.size,
            depth=len(contents),
            init=[layout.const(word).as_bits() for word in contents],
            attrs={"rom_style": "logic"},
        )
        read = rom.read_port(domain="comb")
        word = Signal(layout, init=contents[-1])
        address = Signal(range(len(contents)))
        passes = Signal(range(max((loop.passes for loop in self._loops), default=2)))
        read.addr.name, read.data.name = "rom_address", "rom_word"
        m.d.comb += read.addr.eq(address)

        with m.If(self.start | ~self.control.idle):
            for name in self._fields:
                value = word[name]
                if flags := [self.flags[number] for number in self._steering[name]]:
                    flag = mux_tree(word[f"{name}_flag"], flags)
                    value ^= Mux(flag, word[f"{name}_toggle"], Const(0))
                m.d.sync += self.control[name].eq(value)

            with m.If(word.again.any()):
                m.d.sync += word.again.eq(word.again - 1)
            with m.Else():
                m.d.sync += word.eq(read.data)
                m.d.sync += address.eq(Mux(address == len(contents) - 1, 0, address + 1))
                for loop in self._loops:
                    with m.If(address == loop.last):
                        with m.If(passes == loop.passes - 1):
                            m.d.sync += passes.eq(0)
                        with m.Else():
                            m.d.sync += [passes.eq(passes + 1), address.eq(loop.first)]
        return m

    def _flags_of(self, name: str) -> list[int]:
        flags = {word.settings[name].flag for word in self._words if name in word.settings}
        return sorted(flag for flag in flags if flag is not None)

    def _layout(self) -> data.StructLayout:
        """A stored word: each field; and, where a flag may steer it, which flag and to what."""
        members = {"again": index_width(max(word.cycles for word in self._words))}
        for name, width in self._fields.items():
            members[name] = width
            if flags := self._steering[name]:
                members |= {f"{name}_toggle": width, f"{name}_flag": index_width(len(flags))}
        return data.StructLayout(members)

    def _encode(self, word: Word) -> dict[str, int]:
        members = {"again": word.cycles - 1}
        for name, setting in word.settings.items():
            if name in self._fields:
                members[name] = setting.if_clear
                if setting.flag is not None:
                    members[f"{name}_toggle"] = setting.if_clear ^ setting.if_set
                    members[f"{name}_flag"] = self._steering[name].index(setting.flag)
        return members
