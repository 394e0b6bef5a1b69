"""A design: the choices that trade speed for area. Each published processor is one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ..algorithms.forms.form import Formulas
from ..algorithms.methods.block_comb import BlockComb
from ..algorithms.methods.comb import Comb
from ..algorithms.methods.method import Method, Methods, SubgroupMethod
from ..compiler.machine import Scheduling, Wiring
from ..ir.unit import Unit, basis_of
from ..model.curve import Curve, Field
from ..model.normal_basis import NormalBasis
from ..protocol.loading import whole_size

TABLES = {"teeth": (0, *range(2, 12)), "window": (0, *range(2, 6))}
"""The options that size a method's table, and their values. With 0, the method is not used."""
_OWN_OPTIONS = (*TABLES, "cores", "any_curve", "harden")
OPTIONS = ("stages", "multipliers", "digit", "dsps", "word", *_OWN_OPTIONS)
"""The first five are the multiplier's."""
MAX_DIGIT = 1024
MAX_CORES = 16
MAX_LOADED_BITS = 1024


@dataclass(frozen=True, kw_only=True)
class Design:
    """Units, how they are wired, and a method for each operation.

    The first unit is the multiplier. Those that every core needs, such as the scalar's, are not
    listed: ``compile_routines`` adds them.
    """

    name: str
    summary: str
    field_kind: str
    units: tuple[Unit, ...]
    wiring: Wiring
    method: Method = field(hash=False)
    methods: Mapping[str, Method] = field(default_factory=dict, hash=False)
    """Methods in place of ``method``, for the operations of these names."""
    teeth: int | None = None
    """The teeth of a comb for the generator, in the other operations. None if it has no comb."""
    windowed: tuple[Callable[[int], SubgroupMethod], ...] = ()
    """The methods for a public key, the quickest first. Each is made from the ``window``."""
    window: int = 0
    """The bits of a digit."""
    window_from: int = 0
    """The bits of the smallest field in which those methods pay for their area."""
    formulas: Formulas = field(default_factory=Formulas)
    scheduling: Scheduling = field(default_factory=Scheduling)
    montgomery: tuple[Wiring, Scheduling] | None = None
    """In place of those two where the ladder is Montgomery's own, whose steps are short."""
    choices: Mapping[str, tuple[int, ...] | range] = field(default_factory=dict, hash=False)
    """Which of ``OPTIONS`` a user may set, and to what. They are the first unit's."""
    packed: bool = True
    """Whether the generator packs LUTs for a target, or leaves all of that to the synthesiser."""
    cores: int = 1
    """How many processors share the work."""
    any_curve: int = 0
    """The bits of the largest curve that the core can load at run time, or 0."""
    harden: bool = False
    """Whether it randomises each multiplication, and checks the result."""

    def method_for(self, operation: str) -> Method:
        return self.methods.get(operation, self.method)

    def methods_for(self, operation: str) -> Methods:
        if operation in self.methods:
            return Methods(self.methods[operation])
        kinds = (Comb,) if self.harden else (BlockComb, Comb)
        combs = tuple(kind(self.teeth) for kind in kinds if self.teeth)
        windows = tuple(method(self.window) for method in self.windowed if self.window)
        return Methods(self.method, combs, windows)

    def values_of(self, name: str) -> tuple[int, ...] | range:
        """The values that a user may give an option. There are none if the design lacks it."""
        if (name == "teeth" and self.teeth is not None) or (name == "window" and self.windowed):
            return TABLES[name]
        if name == "any_curve":
            return range(MAX_LOADED_BITS + 1) if self.takes_several_curves else ()
        return range(1, MAX_CORES + 1) if name == "cores" else self.choices.get(name, ())

    def option(self, name: str) -> Any:
        """The value of one of ``OPTIONS``, or None if it means nothing here."""
        return getattr(self if name in _OWN_OPTIONS else self.units[0], _attribute(name), None)

    @property
    def options(self) -> dict[str, Any]:
        """The options that tell this design from others of its name. A plan adds its tables'."""
        usual = {"cores": 1, "any_curve": 0, "harden": False}
        names = [*self.choices, *(name for name, n in usual.items() if self.option(name) != n)]
        return {name: self.option(name) for name in names}

    def with_options(self, **options: Any) -> Self:
        multiplier, *others = self.units
        own = {name: options.pop(name) for name in _OWN_OPTIONS if name in options}
        settings = {_attribute(name): value for name, value in options.items()}
        return replace(self, units=(replace(multiplier, **settings), *others), **own)

    def suited_to(self, curve: Curve) -> Self:
        """This design, with the defaults that depend on the curve."""
        units = tuple(unit.suited_to(curve) for unit in self.units)
        window = self.window if curve.field.m >= self.window_from else 0
        own = self.montgomery if curve.form != "weierstrass" else None
        wiring, scheduling = own or (self.wiring, self.scheduling)
        # The window is a default: it may not replace a user's choice if this is suited again.
        return replace(
            self, units=units, window=window, window_from=0, wiring=wiring, scheduling=scheduling
        )

    @property
    def is_batched(self) -> bool:
        """Whether each processor runs a batch of jobs in lockstep."""
        return self.wiring.batched

    @property
    def can_harden(self) -> bool:
        return not (self.caution or self.is_batched)

    @property
    def overlaps_jobs(self) -> bool:
        """Whether a job can be taken while an earlier one is under way."""
        return self.is_batched or self.cores > 1

    @property
    def is_serial(self) -> bool:
        """Whether its datapath is one word wide."""
        return self.units[0].serial

    @property
    def takes_several_curves(self) -> bool:
        return self.is_serial and self.field_kind == "prime"

    @property
    def caution(self) -> str:
        """What a user must know before relying on it; empty if nothing."""
        return next(filter(None, (m.caution for m in (self.method, *self.methods.values()))), "")

    def basis(self, field: Field) -> NormalBasis | None:
        """The basis of the core's ports, if it is not the field's own."""
        return basis_of(self.units, field)

    def __str__(self) -> str:
        return described(self.name, self.options)


def described(design: str, options: Mapping[str, int]) -> str:
    def setting(name: str, n: int) -> str:
        if name == "any_curve":
            return f"any curve of up to {whole_size(n)} bits"
        if name in ("digit", "window", "word", "harden"):
            return "hardened" if name == "harden" else f"{name} {n}"
        noun = name.replace("dsp", "DSP")
        noun = noun.removesuffix("s") if n == 1 else noun
        return f"up to {n} {noun}" if name == "dsps" else f"{n} {noun}"

    return ", ".join([design, *(setting(name, n) for name, n in options.items() if n)])


def _attribute(option: str) -> str:
    return "copies" if option == "multipliers" else option
