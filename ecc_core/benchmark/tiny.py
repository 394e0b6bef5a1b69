"""The word-serial design behind a bus: for one curve, and for several."""

from dataclasses import replace
from functools import partial

from ..designs.plan import Plan
from ..flow.synthesis import small_block_rams
from ..measure.cycles import counted_operations
from .engines import BUS, OPERATIONS, Engine
from .seeds import Seeds
from .tables import on_every_core, provenance, table
from .targets import TINY, TINY_MHZ, Blocks, Target

PLANS = {
    "P-256": Plan.of("P-256", "tiny", "ecp5", "verify"),
    "B-163": Plan.of("B-163", "tiny", "ecp5", "ecdh"),
    "every curve": Plan.of(
        "P-256,P-384,P-521,secp256k1", "tiny", "ecp5", OPERATIONS, word=64, any_curve=521
    ),
    "sealed": Plan.of("P-256,P-384", "tiny", "ecp5", "sealed", word=64, harden=True),
}


def blocks(seeds: Seeds) -> Blocks:
    found = on_every_core(partial(Engine.of, seeds=seeds), list(PLANS.values()))
    engines = dict(zip(PLANS, found, strict=True))
    sizes = {
        name: {
            "LUTs": e.area.luts,
            "flip-flops": e.area.flip_flops,
            "DSPs": e.area.dsps,
            "18-kbit RAMs": small_block_rams(replace(PLANS[name], target="xc7"), BUS),
        }
        for name, e in engines.items()
    }
    rows = ((str(PLANS[name]), *sizes[name].values(), e.clock) for name, e in engines.items())
    header = f"with `--bus {BUS}`", *sizes["P-256"], "ECP5 MHz"
    yield table(header, rows) + provenance(found[0].area, [e.clock for e in found])
    for name, limits in TINY.items():
        plan, figures = PLANS[name], dict(sizes[name])
        for each in plan.per_curve[:2]:
            cycles = engines[name].cycles if each.number == 0 else counted_operations(each)
            figures |= {f"cycles to {op} on {each.curve.name}": n for op, n in cycles.items()}
        for what, most in limits.items():
            yield Target(f"tiny, {name}: {what}", most, figures[what])
    for name, mhz in TINY_MHZ.items():
        yield Target(f"tiny, {name}: MHz", mhz, engines[name].clock.mhz, at_least=True)
