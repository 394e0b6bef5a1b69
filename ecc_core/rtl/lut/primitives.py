"""A packed netlist as a vendor's LUT primitives, with pipeline registers between its levels."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

from amaranth import Const, Instance, Module, Signal, Value

from ..logic import concatenate, delay
from .network import Lut, LutNet, LutNetlist

MULTIPLEXER_LEVELS = 2
"""What a result still has to pass before the next register."""

_SPREADING_LEVELS = 2  # Operands cross the whole unit to their first LUTs, which takes as long.


def even_cuts(depth: int, stages: int) -> list[int]:
    """The levels after which registers make stages of equal delay."""
    total = _SPREADING_LEVELS + depth + MULTIPLEXER_LEVELS
    cuts = ((i * total + stages // 3) // stages - _SPREADING_LEVELS for i in range(1, stages))
    return [max(0, min(cut, depth - 1)) for cut in cuts]


def instantiate(
    parent: Module,
    name: str,
    netlist: LutNetlist,
    target: str,
    inputs: Mapping[str, Value],
    cuts: Sequence[int] = (),
) -> Value:
    """Add the netlist as a submodule, and return its outputs.

    Registers follow each level in ``cuts``. An input with a late level is taken in its own stage.
    """
    parent.submodules[name] = m = Module()

    def stage_of(net: LutNet) -> int:
        return bisect_left(cuts, netlist.levels[net])

    by_level: dict[int, list[Lut]] = defaultdict(list)
    last_use = {net: len(cuts) for net in netlist.outputs if net is not None}
    for lut in netlist.luts:
        by_level[netlist.levels[lut.output]].append(lut)
        for net in lut.inputs:
            last_use[net] = max(last_use.get(net, 0), stage_of(lut.output))

    wires = {
        net: inputs[port][i] for port, nets in netlist.inputs.items() for i, net in enumerate(nets)
    }
    for stage in range(len(cuts) + 1):
        for level, luts in sorted(by_level.items()):
            if bisect_left(cuts, level) == stage:
                outputs = Signal(len(luts), name=f"level_{level}")
                for lut, output in zip(luts, outputs, strict=True):
                    m.submodules[f"lut_{lut.output}"] = _lut(lut, target, wires, output)
                    wires[lut.output] = output
        crossing = [net for net in wires if stage_of(net) <= stage < last_use.get(net, 0)]
        if crossing:
            registered = delay(m, concatenate([wires[net] for net in crossing]), f"cut_{stage + 1}")
            wires.update(zip(crossing, registered, strict=True))
    return concatenate([Const(0, 1) if net is None else wires[net] for net in netlist.outputs])


def _lut(lut: Lut, target: str, wires: Mapping[LutNet, Value], output: Value) -> Instance:
    pins, table = [wires[net] for net in lut.inputs], lut.truth_table
    if target == "xc7":
        ports = {f"i_I{i}": pin for i, pin in enumerate(pins)}
        return Instance(f"LUT{len(pins)}", p_INIT=Const(table, 1 << len(pins)), o_O=output, **ports)
    spare = [Const(0, 1)] * (4 - len(pins))
    ports = {f"i_{name}": pin for name, pin in zip("ABCD", pins + spare, strict=True)}
    return Instance("LUT4", p_INIT=Const(table, 16), o_Z=output, **ports)
