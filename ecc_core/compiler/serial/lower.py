"""Lowering for a word-serial machine, in either kind of field.

Every value is fully reduced and kept times Montgomery's scale, and every step is an instruction.
"""

from collections.abc import Mapping

from ...ir.functions import Constant, Copy, Emit, Multiply, Parameter, Select
from ...ir.routine import Routine
from ...ir.trace import Node
from ...model.binary_field import BinaryField
from ..instructions import Instruction, Operand, just
from ..lower_prime import PrimeLowering
from ..machine import Machine


class SerialLowering(PrimeLowering):
    """No iterations overlap on such a machine, so all loops are plain."""

    def __init__(self, routine: Routine, machine: Machine) -> None:
        self._field, self._is_loaded = machine.context.field, machine.context.is_loaded
        super().__init__(routine, machine, {node.loop for node in routine.nodes if node.loop})

    def _translate(self, node: Node) -> Operand:
        match node.function, node.arguments:
            case Select(), (flag, if_clear, if_set):
                choices = {"a": self._operand(if_clear), "b": self._operand(if_set)}
                return just(self._emit(node, Select(), choices, (self._instruction(flag),)))
            case Constant(value), _ if value and self._is_loaded:
                return self._scaled(node, just(Constant(value)))
        return super()._translate(node)

    def _scaled(self, place: Node, word: Operand) -> Operand:
        if not self._is_loaded:
            return self._rescale(place, word, self._stored(self._scale))
        radix = self._operand(place.tracer.node(Parameter("p_radix")))
        return self._do(place, Multiply(), word, radix)

    def _stored(self, constant: int) -> int:
        assert not self._is_loaded, "that curve's scale is not known yet"
        if isinstance(self._field, BinaryField):
            return self._field.multiply(constant, self._scale)
        return super()._stored(constant)

    def _materialise(self, place: Node, operand: Operand) -> Operand:
        return just(self._emit(place, Copy(), {"a": operand}))

    def _respond(
        self, place: Node, outputs: Mapping[str, Operand], flags: tuple[Instruction, ...]
    ) -> None:
        """The listing ends with the response, which has the rules' flags; and then the results."""
        super()._respond(place, {}, flags)
        for member, value in outputs.items():
            self._emit(place, Emit(member), {"a": value})
