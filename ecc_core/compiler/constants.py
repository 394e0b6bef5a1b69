"""Fetch a routine's constants from the ROM, for a machine whose registers are a RAM.

Each request copies those that it needs into registers. So nothing in the RAM outlives a request,
and a flipped bit in a constant cannot spoil the next one. Flip-flop registers need no copies:
there, constants are wired to the multiplexers.
"""

from dataclasses import replace

from ..ir.functions import Constant
from .instructions import Carried, Instruction, Listing, Sum, Term
from .machine import Machine


def fetch_constants(listing: Listing, machine: Machine) -> None:
    """Replace each constant term by an instruction that gives it."""
    fetches: dict[Constant, Instruction] = {}

    def fetched(term: Term) -> Sum:
        if isinstance(term, Constant):
            return (fetches.setdefault(term, Instruction(term, {})),)
        return (term,)

    for instruction in listing.instructions():
        pipelined = bool(instruction.loop and instruction.loop.pipelined)
        for port in machine.timing(instruction.function, looping=pipelined).ports:
            operand = instruction.operands[port.name]
            if not port.bypass:  # No multiplexer could make a zero, so it is read like the others.
                operand = replace(operand, cases=tuple(c or (Constant(0),) for c in operand.cases))
                for term in operand.needs():
                    if isinstance(term, Carried):
                        term.initial = term.initial or (Constant(0),)
            instruction.operands[port.name] = operand.substitute(fetched)
    for variable in listing.variables():
        variable.initial = tuple(new for old in variable.initial for new in fetched(old))
    listing.body[:0] = fetches.values()
