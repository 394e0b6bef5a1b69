"""Each instruction of a word-serial core as passes over its rows, and the cycles that those take.

A pass issues a *step* in each cycle, which reads a word of each operand. The words reach two adders
in turn, or the multiplier and its accumulator, and then the write port. A *gap* follows each pass,
just long enough for the next to find what it reads. So a pass begins while the one before is still
in the pipeline, whether or not that was the same instruction's.
"""

from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cache
from itertools import count
from typing import NamedTuple

from .serial import Op

LIMB_BITS = 16
"""The factors of the multiplier's partial products, which every family's DSP block can take."""

OPERAND_STAGE = 3
"""From a step to the cycle in which its words are in the operands' registers."""
SUM_LATENCY = CARRYLESS_LATENCY = 5
"""From a step to the cycle in which its word is written. A step so much later can read that."""
FETCH_CYCLES = 4
"""From one instruction's first step to the next one's, at least. A jump adds a cycle."""
_VERDICT_GAP = 2  # from a comparison's last step, to a pass whose correction depends on it


def product_latency(word_bits: int) -> int:
    """The blocks take two cycles, a tree adds their rows of products, and then they accumulate."""
    rows = 2 * -(-word_bits // LIMB_BITS) - 1
    return OPERAND_STAGE + 2 + (rows - 1).bit_length() + 1


class Walk(IntEnum):
    """The steps of a pass."""

    ONCE = 0
    LINEAR = auto()
    """Each word of the rows, from the lowest."""
    LOWER = auto()
    """The lower half of a product, column by column."""
    WHOLE = auto()
    UPPER = auto()
    """The upper half and the column below it, which is enough if there are no carries."""


class Place(IntEnum):
    """A row that a pass reads or writes."""

    NOWHERE = 0
    A = auto()
    B = auto()
    D = auto()
    LOW = auto()
    HIGH = auto()
    QUOTIENT = auto()
    MODULUS = auto()
    INVERSE = auto()
    ONWARD = auto()
    """What follows the word that was written last."""
    CURVE = auto()
    """d, in the loaded curve's memory."""


class PassAction(IntEnum):
    """What the controller does in the last cycle of a pass's gap."""

    NOTHING = 0
    ADD_INDEX = auto()
    """This and the next four add an offset to the instruction's b."""
    ADD_SIZE = auto()
    ADD_CURSOR = auto()
    ADD_TOOTH = auto()
    ADD_PASSES = auto()
    IS_ZERO = auto()
    IN_RANGE = auto()
    IS_BELOW = auto()
    IS_ODD = auto()
    IS_NEGATIVE = auto()
    IS_AMONG = auto()
    EXPONENT_BIT = auto()
    NEXT_BIT = auto()
    NEXT_SWAP = auto()
    SIGN = auto()
    TOOTH = auto()
    SEEK = auto()
    LOOP = auto()
    REPEAT = auto()
    """This one acts in the pass's step, which leaves the gap for fetching."""
    CHECK = auto()
    RESPOND = auto()


class Pass(NamedTuple):
    """A linear pass gives x + y, or x - y if it ``subtracts``; then it applies the ``constant``."""

    walk: Walk = Walk.ONCE
    x: Place = Place.NOWHERE
    y: Place = Place.NOWHERE
    lower: Place = Place.NOWHERE
    """Where the result goes, or a product's lower half."""
    upper: Place = Place.NOWHERE
    constant: Place = Place.NOWHERE
    carryless: bool = False
    subtracts: bool = False
    raises: bool = False
    """Whether the constant is added. If it ``lowers``, it is subtracted."""
    lowers: bool = False
    masks: bool = False
    decides: bool = False
    """Whether the pass finds out if a sum has left the range of residues."""
    conditional: bool = False
    """Whether the constant applies only if the pass before has found that."""
    selects: bool = False
    releases: bool = False
    action: PassAction = PassAction.NOTHING

    @property
    def multiplies(self) -> bool:
        return self.walk >= Walk.LOWER


_A, _B, _D, _LOW, _HIGH = Place.A, Place.B, Place.D, Place.LOW, Place.HIGH


def _linear(x: Place = Place.NOWHERE, y: Place = Place.NOWHERE, to: Place = _D) -> Pass:
    return Pass(Walk.LINEAR, x, y, to)


def _test(action: PassAction, y: Place = Place.NOWHERE) -> Pass:
    return Pass(Walk.LINEAR, _A, y, action=action)


def _modular(x: Place, y: Place, *, subtracts: bool) -> tuple[Pass, Pass]:
    """The first pass only finds whether the modulus has to be applied."""
    both = Pass(Walk.LINEAR, x, y, constant=Place.MODULUS, subtracts=subtracts)
    both = both._replace(raises=subtracts, lowers=not subtracts)
    return both._replace(decides=True), both._replace(conditional=True, lower=_D)


def _montgomery(*, carryless: bool) -> tuple[Pass, ...]:
    """a b / R modulo M, if a b is below R M: the upper half of a b, less that of q M.

    q is a b / M modulo R, so the lower halves are equal, and the difference is within M of 0.
    See Montgomery, "Modular multiplication without trial division" (1985).
    """
    products = (
        Pass(Walk.WHOLE, _A, _B, _LOW, _HIGH),
        Pass(Walk.LOWER, _LOW, Place.INVERSE, Place.QUOTIENT),
        Pass(Walk.UPPER if carryless else Walk.WHOLE, Place.QUOTIENT, Place.MODULUS, upper=_LOW),
    )
    if carryless:
        return tuple(each._replace(carryless=True) for each in (*products, _linear(_HIGH, _LOW)))
    return *products, *_modular(_HIGH, _LOW, subtracts=True)


def _bit(offset: PassAction, action: PassAction) -> tuple[Pass, Pass]:
    return Pass(action=offset), Pass(y=_B, action=action)


PASSES: dict[Op, tuple[Pass, ...]] = {
    Op.COPY: (_linear(y=_B),),
    Op.APPEND: (_linear(y=_B, to=Place.ONWARD),),
    Op.KEEP: (_linear(y=_B, to=Place.CURVE),),
    Op.RELEASE: (_linear(_A)._replace(releases=True),),
    Op.SELECT: (_linear(_A, _B)._replace(selects=True),),
    Op.FETCH: (Pass(action=PassAction.ADD_INDEX), _linear(y=_B)),
    Op.STORE: (Pass(action=PassAction.ADD_INDEX), _linear(_A, to=_B)),
    Op.MULTIPLY: _montgomery(carryless=False),
    Op.ADD: _modular(_A, _B, subtracts=False),
    Op.SUBTRACT: _modular(_A, _B, subtracts=True),
    Op.CARRYLESS_MULTIPLY: _montgomery(carryless=True),
    Op.XOR: (_linear(_A, _B)._replace(carryless=True),),
    Op.SUM: (_linear(_A, _B),),
    Op.DIFFERENCE: (_linear(_A, _B)._replace(subtracts=True),),
    Op.LOW_PRODUCT: (Pass(Walk.LOWER, _A, _B, _LOW), _linear(_LOW)),
    Op.HIGH_PRODUCT: (Pass(Walk.WHOLE, _A, _B, upper=_HIGH), _linear(_HIGH)),
    Op.MASK: (_linear(_A)._replace(constant=_B, masks=True),),
    Op.IS_ZERO: (_test(PassAction.IS_ZERO),),
    Op.IN_RANGE: (_test(PassAction.IN_RANGE)._replace(constant=Place.MODULUS, lowers=True),),
    Op.IS_BELOW: (_test(PassAction.IS_BELOW, _B)._replace(subtracts=True),),
    Op.IS_ODD: (_test(PassAction.IS_ODD)._replace(constant=_B),),
    Op.IS_NEGATIVE: (Pass(action=PassAction.IS_NEGATIVE),),
    Op.IS_AMONG: (Pass(action=PassAction.IS_AMONG),),
    Op.EXPONENT_BIT: _bit(PassAction.ADD_PASSES, PassAction.EXPONENT_BIT),
    Op.NEXT_BIT: _bit(PassAction.ADD_CURSOR, PassAction.NEXT_BIT),
    Op.NEXT_SWAP: _bit(PassAction.ADD_CURSOR, PassAction.NEXT_SWAP),
    Op.SIGN: _bit(PassAction.ADD_TOOTH, PassAction.SIGN),
    Op.TOOTH: _bit(PassAction.ADD_TOOTH, PassAction.TOOTH),
    Op.SEEK: (Pass(action=PassAction.SEEK), Pass()),  # That leaves time to look up a tooth.
    Op.SEEK_BY_SIZE: (Pass(action=PassAction.ADD_SIZE), Pass(action=PassAction.SEEK)),
    Op.LOOP: (Pass(action=PassAction.LOOP),),
    Op.LOOP_BY_SIZE: (Pass(action=PassAction.ADD_SIZE), Pass(action=PassAction.LOOP)),
    Op.REPEAT: (Pass(action=PassAction.REPEAT),),
    Op.CHECK: (Pass(action=PassAction.CHECK),),
    Op.RESPOND: (Pass(action=PassAction.RESPOND),),
}


class WordStep(NamedTuple):
    """The words of x and y that a step reads, and the word that it completes, if it does."""

    i: int
    j: int
    writes: tuple[Place, int] | None


def steps(each: Pass, words: int) -> list[WordStep]:
    """A pass's steps. Without carries, each product of words takes two: one for each half of y."""
    if not each.multiplies:
        indices = range(words if each.walk is Walk.LINEAR else 1)
        return [WordStep(i, i, (each.lower, i) if each.lower else None) for i in indices]
    found = []
    first = words - 1 if each.walk is Walk.UPPER else 0
    for column in range(first, words if each.walk is Walk.LOWER else 2 * words - 1):
        indices = range(max(0, column - words + 1), min(column + 1, words))
        found += [WordStep(i, column - i, None) for i in indices for _ in range(1 + each.carryless)]
        if place := each.lower if column < words else each.upper:
            found[-1] = found[-1]._replace(writes=(place, column % words))
    return found


def latency(each: Pass, word_bits: int) -> int:
    if not each.multiplies:
        return SUM_LATENCY
    return CARRYLESS_LATENCY if each.carryless else product_latency(word_bits)


def _writes(each: Pass, words: int, word_bits: int) -> Iterator[tuple[tuple[Place, int], int]]:
    """Each word that a pass writes, and in which cycle from its first step."""
    own, delay = steps(each, words), latency(each, word_bits)
    yield from ((step.writes, at + delay) for at, step in enumerate(own) if step.writes)
    if each.upper:  # The top column has no product. It leaves in the first cycle of the gap.
        yield (each.upper, words - 1), len(own) + delay


@cache
def gaps(op: Op, words: int, word_bits: int) -> tuple[int, ...]:
    """The cycles with no step that follow each of an instruction's passes."""
    passes, found, start = PASSES[op], [], 0
    written: dict[tuple[Place, int], int] = {}
    for each, following in zip(passes, [*passes[1:], None], strict=True):
        written |= {word: start + at for word, at in _writes(each, words, word_bits)}
        end = start + len(steps(each, words))
        earliest = end + _least_gap(each)
        if following:
            start = next(
                at for at in count(earliest) if _may_start(following, at, written, words, word_bits)
            )
        else:  # The next instruction reads no word i before its step i.
            results = (at - i for (place, i), at in written.items() if place is each.lower)
            start = max(earliest, FETCH_CYCLES, *results)
        found.append(start - end)
    return tuple(found)


def _least_gap(each: Pass) -> int:
    """An action that takes a verdict or a bit from the pipeline comes just as that arrives."""
    if each.action is PassAction.REPEAT:
        return FETCH_CYCLES
    if each.action and each.walk is Walk.LINEAR:
        return SUM_LATENCY
    if each.action and each.y:
        return OPERAND_STAGE + 1
    return _VERDICT_GAP if each.decides else 1


def _may_start(
    each: Pass, start: int, written: dict[tuple[Place, int], int], words: int, word_bits: int
) -> bool:
    """Whether all that it reads is there by then, and its writes come after the earlier ones."""
    reads = (
        start + at >= written.get(word, 0)
        for at, step in enumerate(steps(each, words))
        for word in ((each.x, step.i), (each.y, step.j))
    )
    last = max(written.values(), default=-1)
    return all(reads) and all(start + at > last for _, at in _writes(each, words, word_bits))


def cycles(op: Op, words: int, word_bits: int) -> int:
    """From an instruction's first step to the next instruction's."""
    return sum(len(steps(each, words)) for each in PASSES[op]) + sum(gaps(op, words, word_bits))
