"""Put a listing's instructions and loops in one line, and give each value its row or its flag."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from ...ir.functions import Copy, Emit, Keep, Load, NextDigit, OnScalar, Parameter, Respond
from ..instructions import Block, Carried, Instruction, Listing, Loop, Term, owner


class LoopEdge(NamedTuple):
    loop: Loop
    begins: bool


Item = Instruction | LoopEdge


def in_order(listing: Listing) -> list[Item]:
    """Each instruction comes as late as the next loop allows, to keep its value's life short."""
    line = _Line()
    line.add(listing, (each for each in listing.body if isinstance(each.function, Keep)))
    line.add_block(listing)
    return line.items


class _Line:
    """The unit keeps only the latest digit, so all that takes one comes before the next is read."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self._done: set[Term] = set()
        self._takers: list[Instruction] = []  # of the latest digit

    def add_block(self, block: Block) -> None:
        for loop in block.loops:
            needed = [term for each in loop.instructions() for term in each.predecessors()]
            needed += (term for v in (*loop.state, *loop.variables()) for term in v.initial)
            self.add(block, needed)
            self._finish_digit(block)
            self.items.append(LoopEdge(loop, True))
            self.add_block(loop)
            self.items.append(LoopEdge(loop, False))
        # The results leave last, once the status is known.
        self.add(block, (e for e in block.body if not isinstance(e.function, Respond | Emit)))
        self.add(block, block.body)

    def add(self, block: Block, wanted: Iterable[Term]) -> None:
        """Add these of a block's own instructions, and what they need."""
        needed = set(wanted)
        for each in reversed(block.body):
            if each in needed and each not in self._done:
                needed.update(each.predecessors())
        for each in block.body:
            if each in needed and isinstance(each.function, OnScalar) and each not in self._done:
                self._finish_digit(block)
            if each in needed and each not in self._done:
                self._done.add(each)
                self.items.append(each)
                if isinstance(each.function, NextDigit):
                    self._takers = [i for i in block.body if each in dict(i.needs()).values()]

    def _finish_digit(self, block: Block) -> None:
        takers, self._takers = self._takers, []
        if takers:
            self.add(block, takers)


def holder(term: Term) -> Term:
    """What stands for a term's row. A loop's variable is in that of the move which starts it."""
    return owner(term.initial[0] if isinstance(term, Carried) else term)


class Places(NamedTuple):
    rows: dict[Term, int]
    flags: dict[Term, int]
    needless: set[Instruction]
    """The moves whose operand is made in the very row that they would copy it to."""


def allot(items: Sequence[Item]) -> Places:
    """An instruction may write the row of an operand that nothing reads later."""
    first, last = _lives(items)
    shared, needless = dict[Term, Term](), set[Instruction]()
    for move in (each for each in items if isinstance(each, Instruction) and each.shares):
        ((source,),) = move.operands["a"].cases
        if _may_take_place(items, source, move):
            shared[holder(source)] = holder(move)
            needless.add(move)
    places = Places({}, {}, needless)
    for value, born in first.items():
        assert isinstance(value, Instruction)
        numbers = places.flags if value.function.gives_flag else places.rows
        if value not in shared:
            taken = {n for other, n in numbers.items() if last[other] > born}
            numbers[value] = next(n for n in count() if n not in taken)
    for value in shared:
        variable = value
        while variable in shared:
            variable = shared[variable]
        places.rows[value] = places.rows[variable]
    return places


def _lives(items: Sequence[Item]) -> tuple[dict[Term, int], dict[Term, int]]:
    """For each value that needs a row or a flag: where it is made, and where it is last needed."""
    first, last, starts = dict[Term, int](), dict[Term, int](), list[int]()
    for at, item in enumerate(items):
        if isinstance(item, Instruction):
            used = [*(holder(term) for _, term in item.needs()), holder(item)]
            function = item.function
            is_kept = function.gives_word and not isinstance(function, Load | Parameter | NextDigit)
            if is_kept or function.gives_flag:
                first.setdefault(holder(item), at)
            last |= dict.fromkeys(used, at)
        elif item.begins:
            starts.append(at)
        else:  # What a loop takes from outside has to last through all of its passes.
            start = starts.pop()
            last |= {value: at for value, born in first.items() if born < start < last[value]}
    return first, last


def _may_take_place(items: Sequence[Item], source: Term, move: Instruction) -> bool:
    """Whether a variable's next value can be made in its row: nothing reads the old one later."""
    if not isinstance(source, Instruction) or source.loop is not move.loop:
        return False
    if source.function == Copy() or isinstance(source.function, NextDigit):
        return False
    later = items[items.index(source) + 1 : items.index(move)]
    reads = (term for each in later if isinstance(each, Instruction) for _, term in each.needs())
    return holder(move) not in map(holder, reads)
