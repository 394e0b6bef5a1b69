"""The public components that put a core behind a bus."""

import inspect

import pytest

from ecc_core import ApbCore, AxiLiteCore, Core, DesignError, Opcode, Status, WishboneCore
from ecc_core.designs.plan import Plan
from ecc_core.protocol.schema import Request
from ecc_core.sim.bench import BuiltinBench
from ecc_core.verify.transport import Master
from support import TOY_FILE, simulate


@pytest.mark.parametrize(
    ("component", "bus"), [(WishboneCore, "wishbone"), (AxiLiteCore, "axi-lite"), (ApbCore, "apb")]
)
def test_it_is_made_as_a_core_is_and_works(component, bus):
    assert inspect.signature(component) == inspect.signature(Core)
    options = {"operations": "public_key", "stages": 2}
    core, plan = component(TOY_FILE, **options), Plan.of(TOY_FILE, **options)
    public = {name for name in dir(core) if name[0] != "_"} - set(core.signature.members)
    amaranths = {"elaborate", "metadata", "signature"}
    assert public - amaranths == {"basis", "curve", "curves", "fingerprint", "latencies"}
    assert core.latencies == Core(TOY_FILE, **options).latencies
    response = Master(BuiltinBench(core), bus, plan).run(Request(5, op=Opcode.PUBLIC_KEY))
    assert response[:3] == (Status.POINT, *core.curve.multiply(5, core.curve.generator))
    with pytest.raises(DesignError, match="unknown operation"):
        component(TOY_FILE, operations="fly")


def test_apb_does_nothing_until_it_is_both_selected_and_enabled():
    core = ApbCore(TOY_FILE)

    async def testbench(ctx):
        ctx.set(core.s_apb_paddr, 0x00C)
        for selected, enabled in ((0, 1), (1, 0), (1, 0), (1, 1)):
            assert (ctx.get(core.s_apb_pready), ctx.get(core.s_apb_prdata)) == (0, 0)
            ctx.set(core.s_apb_psel, selected)
            ctx.set(core.s_apb_penable, enabled)
            await ctx.tick()
        assert (ctx.get(core.s_apb_pready), ctx.get(core.s_apb_prdata)) == (1, core.fingerprint)

    simulate(core, testbench)
