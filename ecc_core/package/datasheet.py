"""A core's data sheet, in Markdown."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..flow.synthesis import area_of, yosys_version
from ..gateware.bus.own_map import own_registers
from ..gateware.bus.packets import request_words, response_words
from ..protocol.codes import MEANINGS, Status
from ..verify.evidence import Finding, Standing
from .core import Packaged


def datasheet(core: Packaged, findings: Sequence[Finding] | None, *, proved_as: str = "") -> str:
    """``findings`` are those of ``prove``. ``proved_as`` says how its file differs from ours."""
    plan = core.plan
    evidence = {s.value: [f for f in findings or () if f.standing is s] for s in Standing}
    return core.render(
        "README.md",
        area=area_of(replace(plan, target="xc7"), core.bus),
        registers=own_registers(plan),
        packets={"request": request_words(plan), "response": response_words(plan)},
        statuses={status: MEANINGS[status] for status in Status},
        evidence=None if findings is None else evidence,
        proved_as=proved_as,
        prover=yosys_version(),
        text=_as_text,
    )


def _as_text(text: object) -> str:
    """Text that may be a user's, such as a curve's name, with no markup and on one line."""
    return re.sub(r"([\\`*_\[\]<>|&#!])", r"\\\1", " ".join(str(text).split()))
