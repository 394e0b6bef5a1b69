"""The core that is packaged, and what every file of its folder needs to know of it."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import jinja2

from ..designs.plan import Plan
from ..flow.amba import clock_and_reset
from ..flow.asic import licence
from ..flow.verilog import TopPort, top_module, top_ports
from ..version import __version__


@dataclass(frozen=True)
class Packaged:
    """A plan, with the options of its top module."""

    plan: Plan
    name: str
    bus: str | None = None
    resetn: bool = False

    @cached_property
    def ports(self) -> list[TopPort]:
        return top_ports(self.plan, top_module(self.plan, self.bus), self.bus, self.resetn)

    @property
    def has_registers(self) -> bool:
        return self.bus not in (None, "axi-stream")

    @property
    def has_driver(self) -> bool:
        """The C driver knows no normal basis."""
        return self.has_registers and not self.plan.basis

    def render(self, template: str, **values: Any) -> str:
        clock, reset = clock_and_reset(self.bus, self.resetn)
        known = {"core": self, "plan": self.plan, "clock": clock, "reset": reset}
        return _templates().get_template(template).render(known, version=__version__, **values)


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        comment_start_string="{##",
    )


def licensed(name: str, text: str) -> str:
    """A file's text, with the licence as a comment in the syntax that its name implies."""
    lines, suffix = licence(), name.rpartition(".")[2]
    if suffix in ("md", "svg", "svd"):
        return text + "\n<!--\n" + "".join(f"{line}\n" for line in lines) + "-->\n"
    mark = "//" if suffix in ("v", "mem", "rdl", "c", "h", "cpp") else "#"
    return text + "\n" + "".join(f"{mark} {line}".rstrip() + "\n" for line in lines)
