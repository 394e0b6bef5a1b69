"""A DSP block with registers at its inputs and at its output."""

from amaranth import ClockSignal, Const, Instance, Module, Shape, Signal, Value

from .logic import held

_ECP5_BITS = 18


def block_product(m: Module, name: str, a: Value, b: Value, target: str, *, padded: bool) -> Value:
    """a * b, two cycles later. Each is signed or not, as its shape says, and must fit the block.

    ``padded`` says that a factor may be narrower than its shape: a constant, or an extended word.
    """
    shape = Shape(len(a) + len(b), a.shape().signed or b.shape().signed)
    if target == "ecp5":  # Yosys does not move registers into this family's blocks.
        product = Signal(2 * _ECP5_BITS, name=f"{name}_block")
        m.submodules[name] = _mult18x18d(m, name, a, b, product)
        return product[: shape.width].as_signed() if shape.signed else product[: shape.width]

    # Yosys 0.69 narrows such a product, but not its register. If it then moves that register into a
    # Xilinx block, the copies of the sign are lost. It leaves one outside that does not start at 0.
    product = Signal(shape, name=name, init=Const(-padded, shape).value, reset_less=True)
    m.d.sync += product.eq(held(m, f"{name}_a", a) * held(m, f"{name}_b", b))
    return product


def _mult18x18d(m: Module, name: str, a: Value, b: Value, product: Value) -> Instance:
    ports: dict[str, Value | int | str] = {f"o_P{i}": bit for i, bit in enumerate(product)}
    for letter, factor in (("A", a), ("B", b)):
        extended = Signal(_ECP5_BITS, name=f"{name}_{letter.lower()}")
        m.d.comb += extended.eq(factor)
        ports |= {f"i_{letter}{i}": bit for i, bit in enumerate(extended)}
        ports |= {f"i_SIGNED{letter}": int(factor.shape().signed), f"i_SOURCE{letter}": 0}
        ports[f"p_REG_INPUT{letter}_CLK"] = "CLK0"
    return Instance(
        "MULT18X18D", p_REG_OUTPUT_CLK="CLK0", i_CLK0=ClockSignal(), i_CE0=1, i_RST0=0, **ports
    )
