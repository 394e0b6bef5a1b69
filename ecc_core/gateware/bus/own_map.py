"""The part of the register map that one core has."""

from dataclasses import replace
from typing import NamedTuple

from ...designs.plan import Plan
from . import register_map as rm
from .identification import identification


class OwnRegister(NamedTuple):
    register: rm.Register
    """With only the words and the fields that this core has."""
    constant: int | None = None
    """What it always reads as, if it says what the core is."""


def command_register(plan: Plan) -> rm.Register:
    """``COMMAND``, without the fields for a hash or for curves that the core lacks."""
    command = rm.COMMAND.narrowed("op", plan.operations.op_bits)
    command = command if plan.hashes else command.without("flags", "length")
    return command if plan.has_several_curves else command.without("curve")


def own_registers(plan: Plan) -> list[OwnRegister]:
    """In the order of their addresses."""
    command = command_register(plan)
    command = command if plan.design.overlaps_jobs else command.without("queue")
    found = [OwnRegister(*each) for each in identification(plan).items()]
    found += map(OwnRegister, (command, rm.STATUS, rm.CONTROL, rm.TICKET))
    widths = plan.request_fields | dict.fromkeys(("out_x", "out_y"), plan.operand_bits)
    widths["out_digest"] = plan.digest_bits
    for number in (*rm.OPERANDS, *rm.RESULTS):
        if bits := widths.get(number.name):
            found.append(OwnRegister(replace(number, words=-(-bits // 32))))
    return sorted(found, key=lambda each: each.register.address)
