"""Plays a program's control words."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from ..compiler.microcode import ControlWord, Jump, Program, Setting
from ..rtl.logic import held, index_width, mux_tree, named, one_of
from ..rtl.lookahead import Lookahead
from ..rtl.parity import next_upset, settled_parity
from ..rtl.targets import BLOCK_DEPTH, ROM_IN_LOGIC

_IDLE = ControlWord({"idle": Setting(1, 1), "begin": Setting(1, 1)}, cycles=1)
_COUNTING = ("again", "repeats")  # the members of a word that change while it is in force

# The most words that are kept as logic. A core that only multiplies is spared block RAM for longer.
_MOST_IN_LOGIC = 256
_MOST_IN_LOGIC_IF_BARE = 512


class ControlField(NamedTuple):
    """A control field as the datapath takes it."""

    width: int
    code: Callable[[int], int] = int
    """Turns the program's value into the datapath's."""


def control_layout(fields: Mapping[str, ControlField]) -> data.StructLayout:
    return data.StructLayout({name: field.width for name, field in fields.items()})


class ControlStore:
    """The stored words: each field; and, where a flag may steer it, which flag and to what.

    A word lasts for ``again`` more cycles, and ``repeats`` says whether there are any.

    Attributes
    ----------
    in_block_ram : whether there are too many words for logic.
    """

    def __init__(self, program: Program, fields: Mapping[str, ControlField]) -> None:
        words = (*program.words, _IDLE)
        self.steering: dict[str, list[int]] = {}
        most = _MOST_IN_LOGIC if program.has_opcodes else _MOST_IN_LOGIC_IF_BARE
        self.in_block_ram = len(words) > most
        members = {"again": index_width(max(word.cycles for word in words)), "repeats": 1}
        self.words = [{"again": w.cycles - 1, "repeats": int(w.cycles > 1)} for w in words]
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
        if program.context.hardening:
            members["parity"] = 1
            for stored in self.words:
                bits = (value for name, value in stored.items() if name not in _COUNTING)
                stored["parity"] = sum(value.bit_count() for value in bits) % 2
        self.layout = data.StructLayout(members)
        self.bits = [self.layout.const(word).as_bits() for word in self.words]


def played_layout(program: Program, fields: Mapping[str, ControlField]) -> data.StructLayout:
    """What the sequencer gives the datapath: the fields, and in a batch what may steer them."""
    if not program.is_batched:
        return control_layout(fields)
    members = ControlStore(program, fields).layout.members
    return data.StructLayout({n: shape for n, shape in members.items() if n not in _COUNTING})


def steered(word: Any, name: str, flags: Sequence[Value]) -> Value:
    """A field of a stored word, given the values of the flags that may steer it."""
    if not flags:
        return word[name]
    return word[name] ^ Mux(mux_tree(word[f"{name}_flag"], flags), word[f"{name}_toggle"], Const(0))


def landmarks(program: Program) -> dict[str, set[int]]:
    """The sets of addresses after which the next word may not be the following one, by name.

    The sequencer has a register of each name, which is set while its address is in the set.
    """
    marks: dict[str, set[int]] = defaultdict(set)
    for number, loop in enumerate(program.loops):
        marks[f"ends_loop_{number}"].add(loop.last)
        marks[f"ends_pass_{loop.depth}"].add(loop.last)
    for jump in _jumps(program):
        marks[_jump_name(jump)].add(jump.at)
    if program.has_opcodes:  # Multiplication's words follow those that all operations share.
        marks["dispatches"].add(program.main.word - 1)
    return dict(marks)


def _jumps(program: Program) -> tuple[Jump, ...]:
    """The program's, and the one from the idle word that closes the circle."""
    return *program.jumps, Jump(len(program.words), 0)


def _jump_name(jump: Jump) -> str:
    return f"jumps_to_{jump.to}" + ("" if jump.unless is None else f"_unless_{jump.unless}")


class Sequencer(wiring.Component):
    """Fetches a word, settles the fields that depend on a flag, and registers the outcome.

    The program is a circle that ends in an idle word. Which word comes next depends on counters
    and on the operation that was asked for. The flags, which hold all that is known of the data,
    only choose between field values, unless the program has a conditional jump.
    A reset leads to the wipe, by way of a word that begins a request but does not wait for one.
    In a batch, each lane has its own flags, so ``control`` leaves the choice to the datapath.

    All that the choice of the next address needs to know of the address and the counters is worked
    out a cycle ahead. A store in block RAM is read at the address that is being chosen, so it adds
    no cycle. A program with a ``prefetch`` is read two words sooner, from a register and into one.

    Ports
    -----
    hold : In(1), keeps the word that is in force. The idle word lasts only as long as that.
        No other word may be held.
    flags : In(len(program.flags))
    op : In, the request's, in the cycle in which it is accepted. Only if there are several entries.
    control : Out(``played_layout``)
    upcoming : Out(the same), ``control`` a cycle early.
    upset : Out(1), a bit of the word or of ``control`` has flipped. Only in a hardened core.
    """

    def __init__(self, program: Program, fields: Mapping[str, ControlField], target: str) -> None:
        self._program, self._target = program, target
        self._store = ControlStore(program, fields)
        control = played_layout(program, fields)
        ports = {"control": Out(control), "upcoming": Out(control)}
        if program.has_opcodes:
            ports["op"] = In(program.context.operations.asked["op"])
        if program.context.hardening:
            ports["upset"] = Out(1)
        super().__init__({"hold": In(1), "flags": In(len(program.flags)), **ports})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        store, start = self._store, self._program.wipe.word
        first = store.words[-1] | {"idle": 0}
        # The control store's output is unknown after a reset, until a word has been read.
        if store.in_block_ram or self._program.prefetch:
            first |= {"again": 1, "repeats": 1}
        address = Lookahead(m, range(len(store.words)), "address", init=start)
        word = Lookahead(m, store.layout, "word", init=first)
        control = Lookahead(m, self.control.shape(), "control")
        m.d.comb += [self.control.eq(control.now), self.upcoming.eq(control.next)]

        for name in self.control.shape().members:
            numbers = [] if self._program.is_batched else store.steering[name]
            value = steered(word.now, name, [self.flags[n] for n in numbers])
            with m.If(self._is_free(-1, name, f"{name}_toggle")):
                m.d.comb += control.next[name].eq(value)

        advances, repeats = Signal(name="advances"), word.now.repeats
        fetched = store.layout(self._fetch(m, address, advances))
        if store.words[0]["repeats"]:
            # While the core is held, word 0 is next. As that repeats, nothing is fetched anyway.
            m.d.comb += advances.eq(~repeats)
            self._next_word(m, word, fetched, lambda _: advances)
        else:
            self._next_word(m, word, fetched, lambda name: ~repeats & self._is_free(1, name))
            m.d.comb += advances.eq(~repeats & ~self.hold)
        self._move(m, address, advances)
        if self._program.context.hardening:
            fixed = Cat(word.now[name] for name in store.layout.members if name not in _COUNTING)
            m.d.comb += self.upset.eq(settled_parity(m, fixed) | next_upset(m, control))
        return m

    def _next_word(
        self, m: Module, word: Lookahead, fetched: Any, takes: Callable[[str], Value]
    ) -> None:
        """Take each member of the fetched word when ``takes`` says so, or count a repeat off."""
        for name in self._store.layout.members:
            with m.If(takes(name)):
                m.d.comb += word.next[name].eq(fetched[name])
        with m.If(word.now.repeats & ~self.hold):
            again = word.now.again
            m.d.comb += [word.next.again.eq(again - 1), word.next.repeats.eq(again != 1)]

    def _is_free(self, other: int, *members: str) -> Value:
        """Whether a register may take its next value. ``hold`` is late, so few should wait for it.

        The core is held only while the idle word is in force, with word 0 next and word 1 fetched.
        So it makes no difference to the members that word 0 has in common with its neighbour.
        """
        words = self._store.words
        alike = all(words[0].get(name, 0) == words[other].get(name, 0) for name in members)
        return Const(1) if alike else ~self.hold

    def _fetch(self, m: Module, address: Lookahead, advances: Value) -> Value:
        """The word that is to follow the one in force."""
        store = self._store
        if self._program.prefetch:
            return self._prefetch(m, address.now, advances)
        read = self._rom(m, "rom", store.bits, "sync" if store.in_block_ram else "comb")
        m.d.comb += read.addr.eq(address.next if store.in_block_ram else address.now)
        return read.data

    def _prefetch(self, m: Module, address: Value, advances: Value) -> Value:
        """The word whose address was two advances ago. After a reset, the first two are empty.

        On the ECP5, the store is two banks if that saves blocks. Each has its own register, which
        is 0 unless the word is that bank's.
        """
        words = self._store.bits
        half = 1 << len(address) - 1
        splits = self._target == "ecp5" and 4 * BLOCK_DEPTH < len(words) <= 3 * half // 2
        banks = [words[:half], words[half:]] if splits else [words]
        fetched = []
        for number, bank in enumerate(banks):
            name = f"rom_{number}"
            read, is_read = self._rom(m, name, bank, "sync"), Signal(name=f"{name}_is_read")
            fetched.append(Signal(len(read.data), name=f"{name}_fetched"))
            m.d.comb += [read.addr.eq(address), read.en.eq(advances)]
            with m.If(advances):
                m.d.sync += is_read.eq(address[-1] == number if splits else 1)
                m.d.sync += fetched[-1].eq(Mux(is_read, read.data, 0))
        return reduce(or_, fetched)

    def _rom(self, m: Module, name: str, words: Sequence[int], domain: str) -> Any:
        """Add a memory of these words, and return its read port."""
        store, depth = self._store, len(words)
        # Synthesisers choose block RAM by themselves, and fail if told to where it is turned off.
        attrs = {} if store.in_block_ram else ROM_IN_LOGIC
        # Any depth but a power of two is made of banks, with a multiplexer behind their outputs.
        # The ECP5's block RAM is too slow for that.
        if store.in_block_ram and self._target == "ecp5":
            depth = 1 << index_width(depth)
        m.submodules[name] = rom = memory.Memory(
            shape=store.layout.size, depth=depth, init=words, attrs=attrs
        )
        read = rom.read_port(domain=domain)
        read.addr.name, read.data.name = f"{name}_address", f"{name}_word"
        return read

    def _decode(self, m: Module) -> dict[int, Value]:
        """For the first word of each routine, whether the latest request wants it."""
        opcodes: dict[int, list[int]] = defaultdict(list)
        for code in range(1 << len(self.op)):
            opcodes[self._program.entries.get(code, self._program.main).word].append(code)
        wanted = Lookahead(m, len(opcodes), "wanted", init=1)
        # The op comes late in its cycle, through the vault and the key store.
        late = self._program.prefetch > 0
        op = held(m, "op", self.op, self.control.idle) if late else self.op
        with m.If(late | self.control.idle):
            m.d.comb += wanted.next.eq(Cat(op.matches(*ops) for ops in opcodes.values()))
        return dict(zip(opcodes, wanted.now, strict=True))

    def _move(self, m: Module, address: Lookahead, advances: Value) -> None:
        """Choose the next address, as an OR of cases that exclude each other."""
        program, start = self._program, self._program.wipe.word
        marks = landmarks(program)
        at = {name: Signal(name=name, init=start in marks[name]) for name in marks}
        leaps: list[tuple[Value, int]] = []  # each case, and where it leads
        leaving: list[Value] = []  # One of these holds if one of those does, and is quicker.

        for depth in sorted({loop.depth for loop in program.loops}):
            loops = {
                f"ends_loop_{number}": loop
                for number, loop in enumerate(program.loops)
                if loop.depth == depth
            }
            most = max(loop.passes for loop in loops.values())
            passes = Lookahead(m, range(most), f"passes_{depth}")
            final = Lookahead(m, 1, f"final_pass_{depth}")
            nearly = (at[name] & (passes.now == loop.passes - 2) for name, loop in loops.items())
            with m.If(advances & at[f"ends_pass_{depth}"]):
                m.d.comb += passes.next.eq(Mux(final.now, 0, passes.now + 1))
                m.d.comb += final.next.eq(Cat(nearly).any())
            leaps += [(at[name] & ~final.now, loop.first) for name, loop in loops.items()]
            leaving.append(at[f"ends_pass_{depth}"] & ~final.now)

        for name, jump in {_jump_name(jump): jump for jump in _jumps(program)}.items():
            leaving.append(at[name] if jump.unless is None else at[name] & ~self.flags[jump.unless])
            leaps.append((leaving[-1], jump.to))

        if program.has_opcodes:
            leaps += [(at["dispatches"] & wanted, to) for to, wanted in self._decode(m).items()]
            leaving.append(at["dispatches"])

        leaps = [(named(m, f"leaps_to_{to}", case), to) for case, to in leaps]
        steps = named(m, "steps", ~Cat(leaving).any())
        if program.has_opcodes:  # The store is many blocks, and their address has far to go.
            following = Signal(len(address.now), name="following", init=start + 1)
            beyond = [(case, to + 1) for case, to in leaps]
            with m.If(advances):
                m.d.sync += following.eq(one_of([(steps, following + 1), *beyond]))
        else:
            following = (address.now + 1)[:-1]
        with m.If(advances):
            m.d.comb += address.next.eq(one_of([(steps, following), *leaps]))

        def comes_to(addresses: Collection[int]) -> Value:
            """Whether the address that is being chosen is one of these, without waiting for it."""
            before = address.now.matches(*(each - 1 for each in sorted(addresses) if each))
            return Cat(steps & before, *(case for case, to in leaps if to in addresses)).any()

        for name, addresses in marks.items():
            with m.If(advances):
                m.d.sync += at[name].eq(comes_to(addresses))
