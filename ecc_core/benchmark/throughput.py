"""Prime cores that are kept busy, beside OpenSSL in the same run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from ..designs.plan import Plan
from ..flow.synthesis import Area, area_of
from ..measure.cycles import counted_intervals
from . import openssl
from .engines import BUS, OPERATIONS
from .seeds import Clock, Seeds
from .tables import figure, on_every_core, provenance, table
from .targets import (
    THROUGHPUT_CYCLES,
    THROUGHPUT_LUTS,
    THROUGHPUT_MHZ,
    WHOLE_ECP5_VERIFICATIONS,
    Blocks,
    Target,
)

_ROUTED = "P-256"  # Neither more cores nor a wider one has been seen to route.
CORES = {
    "P-256": Plan.of("P-256", "throughput", "xc7", OPERATIONS),
    "P-256, 120 DSPs": Plan.of("P-256", "throughput", "xc7", OPERATIONS, dsps=120),
    "secp256k1, 120 DSPs": Plan.of("secp256k1", "throughput", "xc7", OPERATIONS, dsps=120),
    "Ed25519, 120 DSPs": Plan.of("Ed25519", "throughput", "xc7", "verify", dsps=120),
}


@dataclass(frozen=True)
class BusyCore:
    between: dict[str, float]
    """For each operation, the cycles between results."""
    area: Area
    clock: Clock

    @classmethod
    def of(cls, name: str, seeds: Seeds) -> "BusyCore":
        plan = CORES[name]
        clock = seeds.clock(plan, BUS) if name == _ROUTED else Clock()
        return cls(counted_intervals(plan), area_of(plan, BUS), clock)

    @property
    def verifications(self) -> float:
        """In a second, on the ECP5."""
        return 1e6 * self.clock.mhz / self.between["verify"]


def blocks(seeds: Seeds) -> Blocks:
    found = on_every_core(partial(BusyCore.of, seeds=seeds), list(CORES))
    cores = dict(zip(CORES, found, strict=True))
    yield cores_table(cores)
    yield from targets(cores)


def cores_table(cores: Mapping[str, BusyCore]) -> str:
    software = openssl.timings("P-256")
    theirs = 1e6 / software["verify"]
    header = ["`throughput`", "cycles between verifications", "Xilinx 7 LUTs", "DSPs", "ECP5 MHz"]
    header += ["verifications a second", "over OpenSSL's"]
    rows = (
        (
            *(name, round(core.between["verify"]), core.area.luts, core.area.dsps, core.clock),
            *(figure(core.verifications), figure(core.verifications / theirs, 2)),
        )
        for name, core in cores.items()
    )
    return (
        table(header, rows)
        + provenance(cores["P-256"].area, [core.clock for core in cores.values()])
        + f"- OpenSSL verifies {theirs:,.0f} a second on P-256: {software['tool']}.\n"
    )


def targets(cores: Mapping[str, BusyCore]) -> Iterator[Target]:
    for (name, operation), most in THROUGHPUT_CYCLES.items():
        cycles = round(cores[name].between[operation])
        yield Target(f"{name}: cycles between results of {operation}", most, cycles)
    for name, most in THROUGHPUT_LUTS.items():
        yield Target(f"{name}: LUTs on Xilinx 7", most, cores[name].area.luts)
    yield Target("P-256: MHz", THROUGHPUT_MHZ, cores["P-256"].clock.mhz, at_least=True)
    rate = cores[_ROUTED].verifications
    yield Target("one ECP5: verifications a second", WHOLE_ECP5_VERIFICATIONS, rate, at_least=True)
