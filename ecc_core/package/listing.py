"""A core's microcode as text, by operation and phase."""

from collections.abc import Iterator
from enum import Enum

from ..compiler.microcode import Entry, Program, Setting
from ..designs.plan import Plan
from ..ir.script import Ask, Branch, Move, Script, Step
from ..ir.serial import Op, Space, Statement
from ..model.binary_field import set_bits

_WORDS_KEY = """\
# A line is a control word: its address, the cycles (in a batch, steps) for which it holds, and each
# field that is not 0. With `a=b?c:d`, the field a is c if the flag b is set, and otherwise d.
# Phases overlap, so a word is listed under the first that has not ended by then.
"""
_CODE_KEY = """\
# A line is an instruction, after its address. a, b and d are the first words of rows, or counts;
# b may be in the ROM or in the loaded curve's memory. `mod n` takes the order in place of p.
"""


def listing(plan: Plan) -> str:
    lines = [_CODE_KEY if plan.design.is_serial else _WORDS_KEY]
    for each in plan.per_curve:
        program, names = each.program, dict[int, list[str]]()
        for code, entry in program.entries.items():
            names.setdefault(entry.word, []).append(each.operations.in_processor[code].name)
        entries = {entry.word: entry for entry in (program.wipe, *program.entries.values())}
        for start, entry in sorted(entries.items()):
            where = f" on curve {each.number}" * plan.has_several_curves
            title = ", ".join(names.get(start, []) + ["the wipe"] * (start == program.wipe.word))
            lines.append(f"== {title}{where}: {entry.cycles:,} cycles")
            stop = min((at for at in entries if at > start), default=len(program.words))
            lines += _instructions(plan, entry) if program.code else _words(program, entry, stop)
            lines.append("")
    return "\n".join([*lines, *(_script(plan.linked_script) if plan.hashes else ())]) + "\n"


def _words(program: Program, entry: Entry, stop: int) -> Iterator[str]:
    current = None
    for at in range(entry.word, stop):
        phase = next((name for name, end in entry.phases if at < end), current)
        if phase != current:
            yield f"-- {(current := phase)}: {entry.breakdown.get(phase or '', 0):,} cycles"
        word = program.words[at]
        fields = (f"{name}={_field(program, name, each)}" for name, each in word.settings.items())
        yield f"{at:5} {word.cycles:4}  {' '.join(fields)}".rstrip()
        for loop in (each for each in program.loops if each.last == at):
            yield f"{'':12}repeat from {loop.first}, for {loop.passes} passes in all"
        for jump in (each for each in program.jumps if each.at == at and each.unless is not None):
            yield f"{'':12}go to {jump.to} unless flag_{jump.unless}"


def _field(program: Program, name: str, setting: Setting) -> str:
    def shown(value: int) -> str:
        if selector := program.selectors.get(name):
            return "+".join(selector.sources[i] for i in set_bits(value)) or "0"
        if name.endswith("_mode") and (used := program.units.get(name.removesuffix("_mode"))):
            return f"{value}({type(used.functions[value]).__name__})"
        return str(value)

    if setting.flag is None:
        return shown(setting.if_clear)
    return f"flag_{setting.flag}?{shown(setting.if_set)}:{shown(setting.if_clear)}"


def _instructions(plan: Plan, entry: Entry) -> Iterator[str]:
    current = None
    for at, (each, _) in enumerate(plan.code.counted(entry.word, 1), entry.word):
        if (phase := each.phase or "other") != current:
            yield f"-- {(current := phase)}"
        yield f"{at:5}  {_instruction(each)}"


def _instruction(each: Statement) -> str:
    if each.op is Op.RESPOND:
        return "respond"
    b = f"{each.b}" if each.space is Space.RAM else f"{each.space.name.lower()}[{each.b}]"
    operands = f"a={each.a} b={b} d={each.d} flag={each.flag}"
    return f"{each.op.name.lower():19}{operands}{' mod n' * each.by_order}"


def _script(script: Script) -> Iterator[str]:
    yield "== the vault's script, which moves bytes and asks the processor"
    labels = {
        at: name
        for name, at in script.labels.items()
        if not name.split(": ")[-1].startswith(("wait", "after"))
    }
    for at, step in enumerate(script.steps):
        if at in labels:
            yield f"-- {labels[at]}"
        yield f"{at:5}  {_step(script, step)}"


def _step(script: Script, step: Step) -> str:
    match step:
        case Move(source=(place, size, at, _)):
            ways = [step.station and step.station.name, step.addend and _named(step.addend)]
            ways += ["backwards" * step.backwards, "again" * step.again, "xor" * step.mixes]
            route = f"{_named(place)}[{at}] to {_named(step.sink)}[{step.to}]"
            return ", ".join([f"move {size} bytes from {route}", *filter(None, ways)])
        case Ask():
            return f"ask for {step.operation.name}" + f", and give {step.refusal.name}" * bool(
                step.refusal
            )
        case Branch(label, None, _):
            return f"go to {script.labels[label]}"
        case Branch(label, condition, wanted):
            return (
                f"go to {script.labels[label]} {'if' if wanted else 'unless'} {_named(condition)}"
            )
    return _named(step)


def _named(thing: object) -> str:
    if isinstance(thing, Enum):
        return thing.name.lower()
    detail = getattr(getattr(thing, "use", thing), "name", None) or getattr(thing, "number", "")
    return f"{type(thing).__name__}({detail})"
