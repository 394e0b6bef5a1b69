"""For a design of your own: a multiplier, a formula or a scalar method, in your own package.

``docs/extending.md`` walks through it, and says which attributes of these are public.
"""

from .algorithms.forms.form import Multiple
from .algorithms.methods.ladder import Ladder
from .algorithms.methods.method import Method
from .designs.custom import new_design
from .units.custom import CustomMultiplier
from .verify.conformance import check_conformance

__all__ = ["CustomMultiplier", "Ladder", "Method", "Multiple", "check_conformance", "new_design"]
