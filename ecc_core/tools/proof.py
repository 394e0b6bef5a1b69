"""Prove that a multiplier's Verilog computes a * b + c, at full size.

Every net of a multiplier is a polynomial of degree at most two in the input bits, so the netlist
can be evaluated on symbols, and its outputs compared with the field's product. It takes no search.
"""

import json
import tempfile
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from ..hardware.binary.linear import reduction_images
from ..model.binary_field import BinaryField, set_bits
from .external import run_tool
from .synthesis import yosys

_GATES = {"$_XOR_": 0b0110, "$_AND_": 0b1000, "$_OR_": 0b1110, "$_NOT_": 0b01, "$_MUX_": 0xCA}


class ProofError(Exception):
    """The netlist does not compute the product."""


class _Form(NamedTuple):
    """A polynomial over GF(2) in the bits of a, b and c, with a mask for each kind of term."""

    one: int = 0
    a: int = 0
    b: int = 0
    c: int = 0
    ab: int = 0
    """Bit i * m + j is the term a_i b_j."""
    age: int | None = None
    """How many cycles ago the operands that it depends on came in."""


def prove_multiplier(verilog: str, top: str, field: BinaryField, stages: int) -> None:
    """Raise ``ProofError`` unless ``result`` is a * b + c, ``stages`` cycles after the inputs."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "top.v").write_text(verilog, encoding="utf-8")
        script = f"read_verilog top.v; hierarchy -top {top}; proc; flatten; techmap; opt_clean"
        run_tool([yosys(), "-q", "-p", f"{script}; write_json top.json"], cwd=Path(folder))
        module = json.loads(Path(folder, "top.json").read_text())["modules"][top]

    m = field.m
    products = [0] * m  # for each output bit, the terms a_i b_j that belong in it
    for degree, image in enumerate(reduction_images(field, 2 * m - 1)):
        terms = sum(
            1 << i * m + degree - i for i in range(max(0, degree - m + 1), min(degree + 1, m))
        )
        for bit in set_bits(image):
            products[bit] ^= terms
    for bit, form in enumerate(_evaluate(module, m)):
        if form != _Form(c=1 << bit, ab=products[bit], age=stages):
            raise ProofError(
                f"bit {bit} of the result is not that of a * b + c after {stages} cycles"
            )


def _evaluate(module: dict[str, Any], m: int) -> list[_Form]:
    ports = {name: port["bits"] for name, port in module["ports"].items()}
    forms: dict[int | str, _Form] = {"0": _Form(), "1": _Form(one=1)}
    for name in "abc":
        forms |= {net: _Form(age=0)._replace(**{name: 1 << i}) for i, net in enumerate(ports[name])}

    cells: dict[int | str, tuple[int | None, list[int | str]]] = {}  # no table: a flip-flop
    for cell in module["cells"].values():
        kind, pins = cell["type"], {pin: nets[0] for pin, nets in cell["connections"].items()}
        if kind == "$_DFF_P_" and [pins["C"]] == ports["clk"]:
            cells[pins["Q"]] = None, [pins["D"]]
        elif kind in _GATES or kind.startswith("LUT"):
            truth = _GATES.get(kind) or int(cell["parameters"]["INIT"], 2)
            output = next(pins.pop(pin) for pin in "YOZ" if pin in pins)
            cells[output] = truth, [pins[pin] for pin in sorted(pins)]
        elif kind != "$scopeinfo":
            raise ProofError(f"a cell of type {kind} has no place in a multiplier")

    # Forms are large, so each is dropped after its last use.
    uses = Counter([*ports["result"], *(net for _, inputs in cells.values() for net in inputs)])
    for net in TopologicalSorter(
        {net: inputs for net, (_, inputs) in cells.items()}
    ).static_order():
        if net in cells:
            table, inputs = cells[net]
            forms[net] = _cell(table, [forms[source] for source in inputs], m)
            uses.subtract(inputs)
            for source in set(inputs):
                if not uses[source]:
                    del forms[source]
        elif net not in forms:
            raise ProofError("a net is undriven, or depends on something other than a, b and c")
    return [forms[net] for net in ports["result"]]


def _cell(table: int | None, inputs: list[_Form], m: int) -> _Form:
    if table is None:
        (form,) = inputs
        if form.age is None and form.one:
            raise ProofError("a flip-flop holds a constant one, which it lacks at first")
        return form if form.age is None else form._replace(age=form.age + 1)
    ages = {form.age for form in inputs} - {None}
    if len(ages) > 1:
        raise ProofError("a gate mixes operands from different cycles")

    # The Moebius transform turns a truth table into the products that it is the sum of.
    rows = range(1 << len(inputs))
    for i in range(len(inputs)):
        table ^= (table & sum(1 << row for row in rows if not row >> i & 1)) << (1 << i)
    total = [0] * 5
    for row in set_bits(table):
        term = _product([inputs[i] for i in set_bits(row)], m)
        total = [x ^ y for x, y in zip(total, term[:5], strict=True)]
    one, a, b, c, ab = total
    return _Form(one, a, b, c, ab, ages.pop() if a or b or c or ab else None)


def _product(factors: list[_Form], m: int) -> _Form:
    if _Form() in factors:
        return _Form()
    factors = sorted((f for f in factors if f != _Form(one=1)), key=lambda f: f.b)
    match factors:
        case []:
            return _Form(one=1)
        case [only]:
            return only
        case [_Form(0, a, 0, 0, 0), _Form(0, 0, b, 0, 0)]:
            return _Form(ab=sum(b << i * m for i in set_bits(a)))
    raise ProofError("a gate multiplies something other than a sum of a's bits by a sum of b's")
