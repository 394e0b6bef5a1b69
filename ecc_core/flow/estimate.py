"""Area and logic depth without synthesis.

Each unit states its own. What the generator packs is counted exactly. The rest, which the
synthesiser maps, follows rules of thumb that the tests hold against Yosys.
"""

from dataclasses import dataclass, replace
from math import ceil, log

from ..compiler.microcode import Program
from ..designs.plan import Plan
from ..gateware.batch.datapath import BatchDatapath
from ..gateware.bus.window import has_window
from ..gateware.datapath import Datapath
from ..gateware.register_file import RamFile
from ..gateware.sequencer import ControlStore
from ..ir.unit import WRITE
from ..rtl.targets import LUT_SIZES, lut_ram_luts, mux_luts, target_luts

ROUTABLE = 0.85
"""The share of a part's LUTs beyond which routing fails, or takes hours."""

_CONTROL_DEPTH = 4


@dataclass(frozen=True)
class Estimate:
    luts: int
    depth: int
    dsps: int = 0
    carry: int = 0
    """The bits of the longest carry chain."""
    table_bits: int = 0
    """The bits of the methods' tables that go into block RAM."""


def estimate(plan: Plan, bus: str | None = None) -> Estimate:
    """The estimated size of a plan whose target is not the generic one."""
    program, target = plan.program, plan.target
    if plan.design.is_serial:
        return _serial(plan, bus)
    context = replace(program.context, target=target)
    datapath = (BatchDatapath if program.is_batched else Datapath)(program, target)
    costs = [used.unit.cost(used.functions, context) for used in program.units.values()]
    luts = sum(cost.luts for cost in costs) + _sequencer(program, datapath, LUT_SIZES[target])
    if isinstance(datapath, Datapath):
        luts += sum(_selector(program, name, datapath, target) for name in program.selectors)
        if isinstance(file := datapath.registers, RamFile):
            luts += lut_ram_luts(file.depth, context.width, target, len(file.read_ports))
    else:
        luts += _batch(program, datapath, target)
    luts = _with_shared_parts(plan, luts, bus)
    cores = plan.design.cores
    depth = max(_CONTROL_DEPTH, *(cost.depth for cost in costs))
    return Estimate(
        luts=round(luts),
        depth=depth + max(cost.added_depth for cost in costs),
        dsps=cores * sum(cost.dsps for cost in costs),
        carry=max(cost.carry for cost in costs),
        table_bits=cores * sum(cost.table_bits for cost in costs),
    )


def _with_shared_parts(plan: Plan, luts: float, bus: str | None) -> float:
    """The LUTs of processors that take whole numbers, with all that stands before them."""
    program, target = plan.program, plan.target
    if (cores := plan.design.cores) > 1:  # The responses meet in a multiplexer.
        luts = cores * luts + 2 * plan.operand_bits * mux_luts(cores + 1, target)
    if program.has_slots:
        luts += target_luts(3 * program.context.scalar_bits, target)
    if plan.hashes:
        luts += _vault(plan, plan.curve.scalar_bits)
    return luts + (0 if bus is None else _bus(program, target))


def _serial(plan: Plan, bus: str | None) -> Estimate:
    """Each stage of a word-serial core has a size of its own, which its curves add little to."""
    target, design = plan.target, plan.design
    cost = design.units[0].cost(plan.code.ops, plan.widest)
    control = (
        330 + 100 * (len(plan.per_curve) - 1) + 400 * bool(design.any_curve) + 400 * design.harden
    )
    luts = cost.luts + target_luts(control, target)
    if bus is not None and has_window(plan):
        luts += target_luts(170, target)
    else:  # The core picks each word from a wide register.
        luts += mux_luts(sum(plan.request_fields.values()), target) * 1.5
    if design.cores > 1:
        luts = _with_shared_parts(plan, luts, bus)
    else:
        luts += target_luts(200 * plan.operations.has_slots, target)
        luts += _vault(plan, 100) if plan.hashes else 0
    return Estimate(round(luts), cost.depth, design.cores * cost.dsps, cost.carry)


def _vault(plan: Plan, bits: int) -> float:
    """A hash goes by its word. Keys add the script, and multiplexers of so many bits."""
    words = sum(station.word_bits for station in plan.linked_script.stations)
    others = 500 + 4 * bits if plan.seals else 0
    if any(each.script and not each.script.is_keyed and each.operands for each in plan.operations):
        others += 8 * bits
    return target_luts(300 + 40 * words + others, plan.target)


def _bus(program: Program, target: str) -> float:
    """The decoder, the operands' registers and the multiplexer of results, alike on every bus."""
    return target_luts(200 + 1.4 * sum(program.request_fields.values()), target)


def _selector(program: Program, name: str, datapath: Datapath, target: str) -> float:
    multiplexer, width = datapath.multiplexers[name], program.context.width
    wires = sum(not source.startswith("constant") for source in program.selectors[name].sources)
    if not multiplexer.control_width:
        return width * (wires > 1)
    if multiplexer.indexed:
        return width * ceil(mux_luts(max(wires, 2), target))
    return len(multiplexer.netlist(LUT_SIZES[target], datapath.levels, 1).luts) * width


def _batch(program: Program, datapath: BatchDatapath, target: str) -> float:
    """The multiplexers before and behind the block RAM, and its addresses."""
    context, selectors = program.context, program.selectors
    operands = [selectors[name] for name in datapath.multiplexers]
    reads = {source for selector in operands for source in selector.sources}
    inputs = len(selectors[WRITE].sources) + 1
    wide = inputs / (3 if LUT_SIZES[target] == 6 else 1.5) + len(reads) * (context.pace == 1)
    wide += sum(len(selector.sources) > 1 for selector in operands)
    return wide * context.width + target_luts(150 + 30 * len(reads) + 5 * program.registers, target)


def _sequencer(program: Program, datapath: Datapath | BatchDatapath, size: int) -> float:
    store = ControlStore(program, datapath.fields)
    columns = {tuple(word >> bit & 1 for word in store.bits) for bit in range(store.layout.size)}
    # A column takes a LUT for each block of addresses, or fewer if it has few ones or few zeros.
    blocks = len(store.bits) / 2**size
    rom = sum(
        min(1.5 * ceil(blocks) * min(1 + blocks / 5, 1.6), 1 + min(sum(c), c.count(0)))
        for c in columns
    )
    rom = len(columns) if store.in_block_ram else rom
    steered = sum(datapath.fields[name].width for name, flags in store.steering.items() if flags)
    return rom + 2 * steered + 8 * log(len(store.bits), 2)
