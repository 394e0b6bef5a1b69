"""Getting a control signal to every bit of a wide word in time.

One flip-flop takes several nanoseconds to reach a whole word. Vendors' tools copy such registers by
themselves and nextpnr does not, so on ECP5 each slice of a word gets its own copy, in every design.
"""

from amaranth import ClockSignal, Instance, Module, Signal, Value

SLICE_BITS = 24


class Fanout:
    def __init__(self, width: int, target: str) -> None:
        step = SLICE_BITS if target == "ecp5" else width
        self.slices = [slice(start, min(start + step, width)) for start in range(0, width, step)]

    def copies(self, m: Module, name: str, now: Value, soon: Value) -> list[tuple[slice, Value]]:
        """Each slice, with its copy of a register. ``soon`` is what the register takes next."""
        if len(self.slices) == 1:
            return [(self.slices[0], now)]
        return [
            (bits, _own_register(m, f"copy_of_{name}_{bits.start}", soon)) for bits in self.slices
        ]

    def enable(
        self, m: Module, name: str, now: Value, soon: Value, register: Value, value: Value
    ) -> None:
        """Load a wide register while a one-bit one is set."""
        for bits, enabled in self.copies(m, name, now, soon):
            with m.If(enabled):
                m.d.sync += register[bits].eq(value[bits])


def own_copy(m: Module, name: str, now: Value, soon: Value, target: str) -> Value:
    """A copy of a register for one limb of a number, on a target that needs it."""
    return _own_register(m, f"copy_of_{name}", soon) if target == "ecp5" else now


def _own_register(m: Module, name: str, value: Value) -> Value:
    """Flip-flops that Yosys will not merge with their equals."""
    register = Signal(len(value), name=name)
    for i, (d, q) in enumerate(zip(value, register, strict=True)):
        m.submodules[f"{name}_{i}"] = Instance(
            "TRELLIS_FF", a_keep=1, p_CEMUX="1", i_CLK=ClockSignal(), i_LSR=0, i_DI=d, o_Q=q
        )
    return register
