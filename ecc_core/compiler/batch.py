"""A machine that runs a batch of jobs in lockstep, as the scheduler sees it.

Each control word is in force for a *step*, in which every lane takes a turn. A step is no shorter
than the way from the registers, through the multiplier and back. So whatever a step starts, the
next can read, and the scheduler works in steps as if they were cycles with no latency. A step has
two slots, each with its own ports of the register file: one for a product, and one for the rest.
"""

from dataclasses import replace

from ..ir.functions import Multiply
from ..ir.unit import WRITE, Context, Timing, Unit

WRITE_PRODUCT = f"{WRITE}_product"
"""The multiplier's write port."""

KEEPING_CYCLES = 5
"""From a request to the filing of its first operand. A key store's key comes meanwhile."""

STARTING_CYCLES = 3
"""From the end of a batch's wait, or of the batch before, to its first step."""

_SLOWEST_OTHER = 8  # cycles: any other unit, its turn at the ports, and the way to a register


def batched(context: Context) -> Context:
    """The context with the fewest lanes that keep its multiplier busy."""
    product = _product(context)
    context = replace(context, pace=product.interval)
    cycles = reading_cycles(context) + max(product.latency, _SLOWEST_OTHER)
    return replace(context, lanes=max(2, -(-cycles // context.pace)))


def reading_cycles(context: Context) -> int:
    """From a lane's turn to its operands: flags, a choice, an address, the RAM and its register.

    With a product in every cycle, each slot writes to a bank of its own, and one more cycle
    chooses between those.
    """
    return 5 + (context.pace == 1)


def product_ports(context: Context) -> int:
    """How many read ports the multiplier has. The other units share the two after those."""
    return len(_product(context).ports)


def in_steps(unit: Unit, timing: Timing, context: Context) -> Timing:
    """A function's timing for the scheduler, from that which its unit states in cycles."""
    if unit is context.units[0]:
        ports = tuple(replace(port, offset=0) for port in timing.ports)
        return Timing(0, ports, write_port=WRITE_PRODUCT)
    first = product_ports(context)
    ports = tuple(
        replace(port, reads=tuple(first + n % 2 for n in port.reads), bypass=frozenset())
        for port in timing.ports
    )
    return Timing(timing.steps, ports, max(timing.steps, 1), holds=bool(timing.steps))


def gathering_cycles(context: Context) -> int:
    """How long a batch waits for another job: enough for a CPU to write one over a bus."""
    return 4 * context.operand_bits + 16


def answering_cycles(context: Context) -> int:
    """From one response of a batch to the next, if each is taken at once."""
    return reading_cycles(context) + 4


def waiting_cycles(context: Context, inputs: int) -> int:
    """From a lone request with so many operands to the first step of its batch."""
    return KEEPING_CYCLES + inputs + gathering_cycles(context) + STARTING_CYCLES


def _product(context: Context) -> Timing:
    timing = context.units[0].timing(Multiply(), context)
    assert timing
    return timing
