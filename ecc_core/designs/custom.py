"""A user's design: one of ours, with a multiplier or methods of their own."""

import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from ..algorithms.methods.method import Method
from ..errors import DesignError, choose
from ..schemes.catalogue import named_operations
from ..units.custom import CustomMultiplier, CustomUnit
from ..units.exact_adder import ExactAdderUnit
from ..units.normal_multiplier import NormalBasisUnit
from .catalogue import DESIGNS, SUMMARIES, design_for
from .design import Design


def new_design(
    name: str,
    field: str,
    *,
    like: str = "balanced",
    multiplier: CustomMultiplier | None = None,
    method: Method | None = None,
    methods: Mapping[str, Method] | None = None,
) -> Design:
    """A design that ``Core``, ``Simulator`` and every command take in place of a name.

    Parameters
    ----------
    field : ``"binary"`` or ``"prime"``, the kind of curve that it is for.
    like : the design of ours that has the rest of its units, and its wiring.
    multiplier : in place of that design's.
    method : likewise, for every operation.
    methods : for some operations instead, by their names.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,31}", name):
        raise DesignError("a design's name is a letter, and up to 31 letters, digits, - and _")
    if name.lower() in SUMMARIES:
        raise DesignError(f"there is already a design called {name.lower()}")
    design = design_for(choose("field", field, DESIGNS, DesignError), like)
    design = replace(design, name=name, summary=f"derived from {design.name}")
    if multiplier is not None:
        design = _with_multiplier(design, _instance(multiplier, CustomMultiplier))
    if method is not None:
        design = replace(
            design, method=_instance(method, Method), teeth=None, windowed=(), window=0
        )
    if not isinstance(methods, Mapping | None):
        raise DesignError("methods must be a dictionary, from operations' names to methods")
    own: dict[str, Method] = {}
    for label, each in (methods or {}).items():
        own |= dict.fromkeys(named_operations(label), _instance(each, Method))
    return replace(design, methods={**design.methods, **own})


def _with_multiplier(design: Design, multiplier: CustomMultiplier) -> Design:
    """The design with this multiplier, in as many copies as the one that it replaces."""
    old, *others = design.units
    if design.is_batched or design.is_serial or isinstance(old, NormalBasisUnit):
        raise DesignError("tiny, throughput and cheung are built around their own multipliers")
    # A user's multiplier takes reduced operands, which a lazy adder would not give it.
    others = [ExactAdderUnit() if unit.lazy else unit for unit in others]
    units = CustomUnit(multiplier=multiplier, copies=old.copies), *others
    choices = {name: values for name, values in design.choices.items() if name == "multipliers"}
    if design.field_kind == "prime":  # Buckets hold lazy values too.
        design = replace(design, windowed=(), window=0)
    return replace(design, units=units, choices=choices)


def _instance(value: Any, kind: type) -> Any:
    """A copy, since a design is a value: what has been compiled for it must stay right."""
    if not isinstance(value, kind):
        given = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
        raise DesignError(f"an instance of {kind.__name__} is needed, not {given}")
    return deepcopy(value)
