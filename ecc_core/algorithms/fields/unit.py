"""What is left to a unit, in any field."""

from ...ir.functions import Invert
from ...ir.trace import Node


def invert_in_a_unit(a: Node) -> Node:
    """1 / a, or 0 for 0, for a design that has an inverter or a divider."""
    return a.tracer.node(Invert(), a)
