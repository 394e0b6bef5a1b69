"""Expression builders that keep Amaranth's trees shallow. Long chains overflow Python's stack."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value

_LONGEST_CHAIN = 16
_GROUP_BITS = 16  # of a wide word, that are tested in one cycle


def xor_tree(values: Sequence[Value]) -> Value:
    if len(values) <= 1:
        return values[0] if values else Const(0)
    half = len(values) // 2
    return xor_tree(values[:half]) ^ xor_tree(values[half:])


def mux_tree(index: Value, values: Sequence[Value]) -> Value:
    """``values[index]``. An index past the end gives one of the values."""
    if len(values) == 1:
        return values[0]
    bit = (len(values) - 1).bit_length() - 1
    return Mux(index[bit], mux_tree(index, values[1 << bit :]), mux_tree(index, values[: 1 << bit]))


def concatenate(bits: Sequence[Value]) -> Value:
    return Cat(Cat(bits[i : i + 32]) for i in range(0, len(bits), 32))


def delay(m: Module, value: Value, name: str, cycles: int = 1) -> Value:
    """The value, so many cycles later. The registers carry data only, so they have no reset."""
    for cycle in range(1, cycles + 1):
        register = Signal(len(value), name=f"{name}_{cycle}", reset_less=True)
        m.d.sync += register.eq(value)
        value = register
    return value


def index_width(choices: int) -> int:
    """The bits that tell so many choices apart. Never 0, a width that Verilog cannot express."""
    return max(1, (choices - 1).bit_length())


def named(m: Module, name: str, value: Value) -> Signal:
    """The value as a signal. Amaranth builds a bare expression anew for each of its readers."""
    signal = Signal(value.shape(), name=name)
    m.d.comb += signal.eq(value)
    return signal


def held(m: Module, name: str, word: Value, enable: Value | int = 1) -> Value:
    """The word from the next cycle on. A constant needs no register."""
    if isinstance(word, Const):
        return word
    register = Signal(word.shape(), name=f"{name}_held", reset_less=True)
    with m.If(enable):
        m.d.sync += register.eq(word)
    return register


def relayed(m: Module, name: str, word: Value, arrives: Value, cycles: int, interval: int) -> Value:
    """The word, so many cycles after ``arrives``. That is high once in an ``interval`` at most,
    so one register can keep it for as long."""
    for passed in range(0, cycles, interval):
        word = held(m, f"{name}_{passed}", word, arrives)
        arrives = delay(m, arrives, f"{name}_arrives_{passed}", interval)
    return word


def first_of(m: Module, choices: Sequence[tuple[Value, int]]) -> Value:
    """The number beside the first condition that holds, or else 0. No number may be 0."""
    if len(choices) > _LONGEST_CHAIN:
        half = len(choices) // 2
        early, late = (
            named(m, "first", first_of(m, part)) for part in (choices[:half], choices[half:])
        )
        return Mux(early, early, late)
    chosen = Const(0)
    for condition, number in reversed(choices):
        chosen = Mux(condition, number, chosen)
    return chosen


def one_of(choices: Sequence[tuple[Value, Value | int]]) -> Value:
    """The value beside the condition that holds, or else 0. No two may hold at once."""
    if len(choices) == 1:
        return Mux(*choices[0], 0)
    half = len(choices) // 2
    return one_of(choices[:half]) | one_of(choices[half:])


def in_range(m: Module, value: Value, n: int) -> Value:
    """Whether it was from 1 to n - 1 in the cycle before. Registers follow each group of bits."""
    groups = _groups(widened(value, n.bit_length()))
    limits = [n >> _GROUP_BITS * i & (1 << _GROUP_BITS) - 1 for i in range(len(groups))]
    pairs = list(zip(groups, limits, strict=True))
    # Linters object to a comparison that cannot hold.
    below = delay(m, Cat(group < limit if limit else Const(0) for group, limit in pairs), "below")
    equal = delay(m, Cat(group == limit for group, limit in pairs), "equal")
    nonzero = delay(m, Cat(group.any() for group in groups), "nonzero")
    # A lower group decides if those above are equal, as a carry does. Of gates, synthesis would
    # make a long chain, and then allow every other path as many levels.
    return nonzero.any() & (below + (below | equal))[-1]


def parity(m: Module, value: Value) -> Value:
    """The parity that the value had in the cycle before. Registers follow each group of bits."""
    return delay(m, Cat(group.xor() for group in _groups(value)), "parities").xor()


def any_set(m: Module, value: Value) -> Value:
    """Whether any bit was, in the cycle before."""
    return delay(m, Cat(group.any() for group in _groups(value)), "any_set").any()


def _groups(value: Value) -> list[Value]:
    return [value[start : start + _GROUP_BITS] for start in range(0, len(value), _GROUP_BITS)]


def bytes_of(word: Value) -> list[Value]:
    """The lowest first. The last is filled up with zeros."""
    return [widened(word[start : start + 8], 8) for start in range(0, len(word), 8)]


def widened(word: Value, width: int) -> Value:
    """With zeros above it, if it is narrower."""
    return Cat(word, Const(0, width - len(word))) if len(word) < width else word


def is_in_set(index: Value, members: int) -> Value:
    """Bit ``index`` of a constant, which may be negative."""
    size = 1 << len(index)
    return Const(members & (1 << size) - 1, size).bit_select(index, 1)
