"""Expression builders that keep Amaranth's trees shallow. Long chains overflow Python's stack."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value

_LONGEST_CHAIN = 16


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


def in_range(value: Value, n: int) -> Value:
    """Whether it is from 1 to n - 1."""
    return value.any() & (value < n)


def widened(word: Value, width: int) -> Value:
    """With zeros above it, if it is narrower."""
    return Cat(word, Const(0, width - len(word))) if len(word) < width else word


def is_in_set(index: Value, members: int) -> Value:
    """Bit ``index`` of a constant, which may be negative."""
    size = 1 << len(index)
    return Const(members & (1 << size) - 1, size).bit_select(index, 1)
