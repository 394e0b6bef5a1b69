"""What the model says that a core's ports have to show, request after request."""

from ..designs.plan import Plan
from ..protocol.schema import Request, Response
from .reference import Reference
from .references.base import TRIAL_ROOT, TrialStep
from .several import SeveralReference


class Oracle:
    """For a core that has just been reset. It keeps the core's slots, message and curve."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.reference: Reference | SeveralReference = Reference(
            plan.curve, plan.operations, TRIAL_ROOT
        )
        if plan.has_several_curves:
            self.reference = SeveralReference(plan, TRIAL_ROOT)

    def prepare(self, step: TrialStep) -> Request:
        """Take a step's noise and root secret. Return its request, with its real handle."""
        reference = self.reference
        reference.noise, reference.root = step.noise, step.root
        if isinstance(reference, SeveralReference):
            return reference.with_handle(step.request)
        return step.request

    def plan_for(self, request: Request) -> Plan:
        reference = self.reference
        return (
            reference.plan_for(request) if isinstance(reference, SeveralReference) else self._plan
        )

    def outputs(self, request: Request) -> tuple[int, ...]:
        """The status, x, y and digest. The request takes effect."""
        response = Response(*self.reference.answer(request), 0)
        if basis := self._plan.basis:
            response = self._plan.operation(request).response_in(response, basis.to_normal)
        return response.status, response.x, response.y, self.reference.digest
