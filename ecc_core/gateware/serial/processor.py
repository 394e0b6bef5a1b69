"""The word-serial processor: it fetches instructions, and keeps their loops, flags and digits."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...designs.plan import Plan
from ...ir.passes import PASSES, PassAction
from ...ir.serial import Code, Op, Space, Statement
from ...protocol.codes import STATUS_BITS, Status
from ...protocol.schema import ASKED
from ...rtl.logic import delay, index_width, is_in_set, mux_tree, named, one_of, widened
from ...rtl.lookahead import Lookahead
from ...rtl.parity import next_upset
from ...units.serial.stepper import Stepper, first_passes
from .memories import Memories, block_rom, curve_port
from .stage import per_curve, stage_signature

_ANSWERING = 3  # cycles after the last instruction, in which an upset can still be noticed
_READS_BIT = (PassAction.ADD_CURSOR, PassAction.ADD_TOOTH, PassAction.ADD_PASSES)


def statement_layout(code: Code) -> data.StructLayout:
    """An instruction as the ROM has it. Its b also has room for any sum that it is a term of."""
    statements, words = code.statements, code.ram.words
    counts = (s.b + s.a * words for s in statements if s.op in (Op.LOOP_BY_SIZE, Op.SEEK_BY_SIZE))
    most = {
        name: max(getattr(s, name) for s in statements) for name in ("a", "b", "d", "flag", "space")
    }
    most["b"] = max(most["b"], code.depth - 1, len(code.constants) - 1, *counts)
    most |= {"op": sum(len(PASSES[op]) for op in code.ops) - 1, "by_order": 1, "parity": 1}
    return data.StructLayout({name: index_width(n + 1) for name, n in most.items()})


def _encoded(statement: Statement, layout: data.StructLayout, op: int, *, parity: bool) -> int:
    fields = {
        name: int(getattr(statement, name)) for name in ("a", "d", "flag", "space", "by_order")
    }
    fields |= {"op": op, "b": statement.b % (1 << layout["b"].width)}
    odd = parity and layout.const(fields).as_bits().bit_count() % 2
    return layout.const(fields | {"parity": int(odd)}).as_bits()


class SerialProcessor(wiring.Component):
    """Runs the routine for a job's operation and curve. After a reset, it runs the wipe.

    Which instruction comes next depends on counters alone. A flag only chooses between two words
    that have both been read, or sets the status.

    Ports
    -----
    stage : In(``stage_signature``). The job has to be for one of the processor's operations.
    may_load, curve : the ``Memories``' ports for the loaded curve.
    upset : Out(1), a hardened core has noticed a flipped bit. The next job ends with ``FAULT``.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._code = plan, plan.code
        self._actions = {each.action for op in self._code.ops for each in PASSES[op]}
        curve = {"may_load": In(1), "curve": In(curve_port(plan))}
        super().__init__({"stage": In(stage_signature(plan)), **curve, "upset": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, code, stage, hardened = self._plan, self._code, self.stage, self._plan.design.harden
        self._stepper = Stepper(code.ops, code.sizes, code.ram.word_bits, hardened=hardened)
        m.submodules.stepper = stepper = self._stepper
        m.submodules.arithmetic = self._unit = unit = plan.design.units[0].build(
            code.ops, plan.widest
        )
        m.submodules.memories = memories = Memories(plan)
        wiring.connect(m, unit.memory, memories.ports)
        wiring.connect(m, wiring.flipped(stage.window), memories.window)
        wiring.connect(m, wiring.flipped(self.curve), memories.curve)
        self._guarded: list[Lookahead] = []
        self._words = self._row_length(m)
        m.d.comb += [
            stepper.start.eq(stage.start),
            stepper.words.eq(self._words),
            unit.now.eq(stepper.now),
            unit.step.eq(stepper.step),
            unit.idle_word.eq(memories.idle_word),
            memories.running.eq(stepper.running),
            memories.may_load.eq(self.may_load),
        ]
        self._statement = self._register(m, statement_layout(code), "statement")
        passes = self._count_passes(m)
        fetched = self._fetch(m, passes)
        self._locate(m, memories)
        self._answer(m, self._keep_flags(m, self._read_bits(m, passes)))
        if hardened:
            is_odd = delay(m, stepper.takes & fetched.as_value().xor(), "is_odd")
            upsets = Cat(is_odd, stepper.upset, memories.upset, next_upset(m, *self._guarded))
            m.d.sync += self.upset.eq(~stage.done & (self.upset | upsets.any()))
        return m

    def _register(self, m: Module, shape: Any, name: str, init: Any = None) -> Lookahead:
        """A register that lasts for many cycles, and so has a parity bit in a hardened core."""
        self._guarded.append(register := Lookahead(m, shape, name, init))
        return register

    def _acts(self, action: PassAction) -> Value:
        return self._stepper.acts[action.name]

    def _row_length(self, m: Module) -> Value:
        code = self._code
        if len(code.sizes) == 1:
            return Const(code.sizes[0])
        words = self._register(m, code.ram.words.bit_length(), "words", code.sections[0].words)
        with m.If(self.stage.start):
            m.d.comb += words.next.eq(self.stage.job.words)
        return words.now

    def _fetch(self, m: Module, passes: Value) -> Any:
        """Drive the statement that is in force, and return the one that is to follow it."""
        plan, code, stepper, statement = self._plan, self._code, self._stepper, self._statement
        layout, numbers = statement.now.shape(), first_passes(code.ops)
        words = [
            _encoded(s, layout, numbers[s.op], parity=plan.design.harden) for s in code.statements
        ]
        rom = block_rom(m, "statements", words, layout.size, plan.target)
        address = self._register(m, range(len(words) + 1), "address")
        fetched = layout(delay(m, rom.data, "fetched"))
        m.d.comb += [rom.addr.eq(address.now), stepper.following.eq(fetched.op)]
        job, goes_on = self.stage.job, delay(m, passes.any(), "goes_on")

        def entry(each: Plan) -> Value:
            return one_of(
                [(job.op == op, at) for op, at in code.sections[each.number].entries.items()]
            )

        with m.If(self.stage.start):
            m.d.comb += address.next.eq(per_curve(plan, job.curve, entry))
        with m.Elif(stepper.takes & ~self._acts(PassAction.RESPOND)):
            m.d.comb += [address.next.eq(address.now + 1), statement.next.eq(fetched)]
        with m.Elif(self._acts(PassAction.REPEAT) & goes_on):
            m.d.comb += address.next.eq(statement.now.b)
        with m.If(self._acts(PassAction.REPEAT)):
            self._end_pass(m, goes_on)
        return fetched

    def _count_passes(self, m: Module) -> Value:
        """A stack of counters. Return the top one: how many passes the innermost loop has left."""
        code, depth, deepest, most = self._code, 0, 0, 0
        for each in code.statements:
            if each.op in (Op.LOOP, Op.LOOP_BY_SIZE):
                depth, most = depth + 1, max(most, code.passes(each, code.ram.words))
            deepest, depth = max(deepest, depth), depth - (each.op is Op.REPEAT)
        bits = index_width(most)
        self._stack = stack = self._register(m, data.ArrayLayout(bits, deepest), "passes")
        with m.If(self._acts(PassAction.LOOP)):
            m.d.comb += stack.next.eq(Cat(self._statement.now.b[:bits], stack.now))
        return stack.now[0]

    def _end_pass(self, m: Module, goes_on: Value) -> None:
        now, soon = self._stack.now, self._stack.next
        with m.If(goes_on):
            m.d.comb += soon[0].eq(now[0] - 1)
        with m.Else():
            m.d.comb += soon.eq(now.as_value()[len(now[0]) :])

    def _locate(self, m: Module, memories: Memories) -> None:
        """Tell the arithmetic where each row begins."""
        plan, ram, rows, now = self._plan, self._code.ram, self._unit.rows, self._statement.now
        sections, number = self._code.sections, self.stage.job.curve

        def modulus(index: int) -> Value:
            at = per_curve(plan, number, lambda each: sections[each.number].moduli[index])
            return delay(m, at, "modulus") if plan.has_several_curves else at

        m.d.comb += [rows.A.eq(now.a), rows.B.eq(now.b), rows.D.eq(now.d)]
        m.d.comb += [rows.LOW.eq(ram.low), rows.HIGH.eq(ram.high), rows.QUOTIENT.eq(ram.quotient)]
        m.d.comb += [
            rows.MODULUS.eq(Mux(now.by_order, modulus(2), modulus(0))),
            rows.INVERSE.eq(Mux(now.by_order, modulus(3), modulus(1))),
            self._unit.b_is_constant.eq(now.space != Space.RAM),
        ]
        if plan.design.any_curve:
            each = self._stepper.now
            is_modulus = each.y.MODULUS | each.y.INVERSE | each.constant.MODULUS
            is_loaded = per_curve(plan, number, lambda p: sections[p.number].space is Space.CURVE)
            from_curve = Mux(is_modulus, is_loaded, now.space == Space.CURVE)
            m.d.comb += memories.from_curve.eq(delay(m, from_curve, "from_curve", 2))

    def _read_bits(self, m: Module, passes: Value) -> dict[PassAction, Value]:
        """Keep the cursor and the digit, and add offsets to b. Return their flags."""
        code, statement, acts = self._code, self._statement, self._acts
        seeks = (
            s.b + s.a * code.ram.words for s in code.statements if s.op.name.startswith("SEEK")
        )
        # The cursor goes below 0, where its top bit is set.
        cursor = self._register(
            m, max(max(seeks), code.ram.row_bits - 1).bit_length() + 1, "cursor"
        )
        choices = {
            PassAction.ADD_CURSOR: (~cursor.now[-1], Mux(cursor.now[-1], 0, cursor.now[:-1]))
        }
        choices[PassAction.ADD_PASSES] = (Const(1), passes)
        if code.teeth:
            bits = index_width(1 + max(tooth.position for tooth in code.teeth))
            teeth = [reads << bits | position for reads, position in code.teeth]
            rom = block_rom(m, "teeth", teeth, bits + 1, self._plan.target)
            m.d.comb += rom.addr.eq(cursor.now)
            tooth = delay(m, rom.data, "tooth")
            choices[PassAction.ADD_TOOTH] = (tooth[-1], tooth[:-1])
        wanted, low = self._stepper.now.action, len(self._unit.position)
        position = named(
            m, "position", one_of([(wanted[a.name], at) for a, (_, at) in choices.items()])
        )
        fields = {
            "position": low,
            "reads": 1,
            "last": 1,
            "is_negative": 1,
            "index": code.index_bits,
        }
        reader = self._register(m, data.StructLayout(fields), "reader")
        now, soon = reader.now, reader.next
        m.d.comb += self._unit.position.eq(now.position)
        with m.If(Cat(map(acts, _READS_BIT)).any()):
            reads = one_of([(wanted[a.name], reads) for a, (reads, _) in choices.items()])
            m.d.comb += [soon.position.eq(position), soon.reads.eq(reads)]
        with m.If(acts(PassAction.ADD_CURSOR) | acts(PassAction.ADD_TOOTH)):
            m.d.comb += cursor.next.eq(cursor.now - 1)

        index = named(m, "reader_index", now.index)
        factor: Value = named(m, "digit_factor", Mux(wanted.ADD_INDEX, index, 0))
        if PassAction.ADD_SIZE in self._actions:
            most = max(s.a for s in code.statements if s.op.name.endswith("BY_SIZE"))
            factor |= Mux(wanted.ADD_SIZE, statement.now.a[: most.bit_length()], 0)
        offset = delay(m, _times(named(m, "factor", factor), self._words), "scaled")
        with m.If(Cat(map(acts, (PassAction.ADD_INDEX, PassAction.ADD_SIZE, *_READS_BIT))).any()):
            m.d.comb += statement.next.b.eq(
                statement.now.b + (offset | widened(position, low + 1)[low:])
            )

        bit = named(m, "bit", Mux(now.reads, self._unit.verdicts.bit, now.position[0]))
        with m.If(acts(PassAction.SEEK)):
            m.d.comb += [cursor.next.eq(statement.now.b), cursor.next[-1].eq(0), soon.eq(0)]
        with m.If(acts(PassAction.SIGN)):
            m.d.comb += [soon.is_negative.eq(~bit), soon.index.eq(0)]
        with m.If(acts(PassAction.TOOTH)):
            m.d.comb += soon.index.eq(Cat(bit ^ now.is_negative, now.index))
        with m.If(acts(PassAction.NEXT_BIT) | acts(PassAction.NEXT_SWAP)):
            m.d.comb += soon.last.eq(bit)
        flags = dict.fromkeys((PassAction.NEXT_BIT, PassAction.EXPONENT_BIT), bit)
        return flags | {
            PassAction.NEXT_SWAP: bit ^ now.last,
            PassAction.IS_NEGATIVE: now.is_negative,
        }

    def _keep_flags(self, m: Module, verdicts: dict[PassAction, Value]) -> Value:
        """Return the statement's flag, from the cycle after its first step."""
        code, now, job = self._code, self._statement.now, self.stage.job
        for action in (
            PassAction.IS_ZERO,
            PassAction.IN_RANGE,
            PassAction.IS_BELOW,
            PassAction.IS_ODD,
        ):
            verdicts[action] = self._unit.verdicts[action.name]
        if code.request_sets:
            asked, context = Cat(job[name] for name in ASKED), self._plan.widest
            among = [is_in_set(asked, context.truth_table(each)) for each in code.request_sets]
            verdicts[PassAction.IS_AMONG] = delay(m, mux_tree(now.a, among), "is_among")
        used = {action: value for action, value in verdicts.items() if action in self._actions}
        wanted = self._stepper.now.action
        verdict = named(
            m, "verdict", one_of([(wanted[a.name], value) for a, value in used.items()])
        )
        flags = self._register(m, 1 + max(each.flag for each in code.statements), "flags")
        sets = named(m, "sets_flag", Cat(map(self._acts, used)).any())
        for number, flag in enumerate(flags.next):
            with m.If(sets & (now.flag == number)):
                m.d.comb += flag.eq(verdict)
        m.d.sync += self._unit.flag.eq(mux_tree(now.flag, list(flags.now)))
        return self._unit.flag

    def _answer(self, m: Module, flag: Value) -> None:
        """Check the rules, and give their status once the routine has ended."""
        stage, stepper, a = (
            self.stage,
            self._stepper,
            widened(self._statement.now.a, 1 + STATUS_BITS),
        )
        rules = self._register(m, data.StructLayout({"status": STATUS_BITS, "fails": 1}), "rules")
        now, soon, code = rules.now, rules.next, a[1 : 1 + STATUS_BITS]
        is_accepted = named(m, "is_accepted", ~now.status.any())
        with m.If(self._acts(PassAction.CHECK)):
            fails = now.fails | (flag != a[0])
            m.d.comb += soon.fails.eq(fails & ~code.any())
            with m.If(is_accepted & ~fails):
                m.d.comb += soon.status.eq(code)
        with m.If(stage.done):
            m.d.comb += soon.eq(0)
        ending = Signal(_ANSWERING)
        m.d.sync += ending.eq(Cat(self._acts(PassAction.RESPOND), ending))
        is_faulty = self.upset | stepper.running if self._plan.design.harden else Const(0)
        m.d.comb += [
            self._unit.accepted.eq(is_accepted & ~self.upset),
            stage.done.eq(ending[-1]),
            stage.ready.eq(~stepper.running & ~ending.any()),
            stage.status.eq(Mux(is_faulty, int(Status.FAULT), now.status)),
        ]


def _times(factor: Value, words: Value) -> Value:
    """By shifts and sums, which no synthesiser spends a DSP block on."""
    terms = (Mux(bit, factor, 0).shift_left(i) for i, bit in enumerate(words))
    return sum(terms, Const(0))
