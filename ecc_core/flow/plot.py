"""Area against cycles, beside the published designs."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from .explore import Candidate
from .published import PUBLISHED

_FORMATS = ("svg", "png", "pdf")


def plot_format(path: Path) -> str:
    if (suffix := path.suffix[1:].lower()) not in _FORMATS:
        raise InputError(f"the plot's name must end in one of .{', .'.join(_FORMATS)}: {path}")
    return suffix


def plot(candidates: Sequence[Candidate], source: str, kind: str) -> bytes:
    """The picture in the format ``kind``. ``source`` says where the candidates' LUTs are from."""
    # Importing it takes a second, which no other command should pay.
    from matplotlib.figure import Figure

    curve = candidates[0].plan.curve
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", yscale="log", xlabel="LUTs", ylabel="cycles, request to response"
    )
    names = " and ".join(dict.fromkeys(c.plan.curve.name for c in candidates))
    axes.set_title(f"Scalar multiplication on {names}", parse_math=False)
    axes.grid(which="both", alpha=0.2)
    for name in dict.fromkeys(c.plan.design.name for c in candidates):
        group = [c for c in candidates if c.plan.design.name == name]
        cycles = [c.plan.program.cycles for c in group]
        axes.scatter([c.luts for c in group], cycles, label=f"{name} ({source})")
    papers = (p for p in PUBLISHED if (curve.field.kind, curve.field.m) == ("binary", p.m))
    for paper, marker in zip(papers, "x+1", strict=False):
        label = f"{paper.authors}, as published ({paper.device}, vendor's tools)"
        axes.scatter([paper.luts], [paper.cycles], s=70, c="black", marker=marker, label=label)
    figure.legend(loc="outside lower center", ncols=2, fontsize="small", frameon=False)

    return render(figure, kind)


def render(figure: Any, kind: str) -> bytes:
    """A figure's file, with nothing in it that varies from run to run."""
    from matplotlib import rc_context

    picture = io.BytesIO()
    with rc_context({"svg.hashsalt": "ecc-core", "svg.fonttype": "none"}):
        figure.savefig(
            picture, format=kind, metadata={"Date": None, "Creator": None} if kind == "svg" else {}
        )
    return picture.getvalue()
