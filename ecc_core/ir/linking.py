"""Joining the scripts of a core's curves into the one that its vault plays."""

from collections.abc import Sequence
from typing import NamedTuple

from ..protocol.operation_set import OperationSet
from .script import Ask, Branch, InSection, Move, Script, Sink, Source, Step

WIPED = "wiped"
"""The label at which a script has wiped its own cells, and turns to the rest of the core."""


class ScriptSection(NamedTuple):
    """The script for a named curve, or for the loaded curves whose orders are in a range."""

    curve: int
    script: Script
    operations: OperationSet
    order_bits: range | None = None


def link(sections: Sequence[ScriptSection]) -> Script:
    """Each section keeps its own cells, and so its own generator. A wipe goes through them all."""
    first = sections[0].script
    if not first.steps:
        return first
    whole = Script(first.answering, first.sha)
    for number in range(1, len(sections)):
        whole.jump(f"{number}: start", when=InSection(number))
    for number, section in enumerate(sections):
        script, prefix = section.script, f"{number}: "
        labels = {"start": 0, **script.labels}
        whole.labels |= {prefix + name: len(whole.steps) + at for name, at in labels.items()}
        steps = [_moved(step, section, prefix, whole) for step in script.steps]
        if number + 1 < len(sections):
            steps[labels[WIPED] :] = [Branch(f"{number + 1}: reset", None, True)]
        whole.steps += steps
        whole.cells += script.cells
        whole.constants += script.constants
    whole.labels["reset"] = whole.labels["0: reset"]
    return whole


def _moved(step: Step, section: ScriptSection, prefix: str, before: Script) -> Step:
    match step:
        case Branch():
            return step._replace(label=prefix + step.label)
        case Ask():
            return step._replace(code=section.operations.code_of(step.operation))
        case Move(source=source):
            offsets: dict[Source | Sink, int] = {Source.CELLS: before.cells}
            offsets[Source.CONSTANTS] = len(before.constants)
            source = source._replace(at=source.at + offsets.get(source.place, 0))
            has_cells = step.sink in (Sink.CELLS, Sink.COMPARISON)
            return step._replace(source=source, to=step.to + before.cells * has_cells)
    return step
