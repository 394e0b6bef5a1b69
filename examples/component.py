"""Use a core and a field unit as parts of an Amaranth design, under Amaranth's own simulator."""

from amaranth import Module
from amaranth.sim import Simulator, SimulatorContext

from ecc_core import Core, Status
from ecc_core.units import Squarer

m = Module()
m.submodules.core = core = Core("sect113r1")
m.submodules.squarer = squarer = Squarer(core.curve.field)
m.d.comb += squarer.i.eq(core.response.payload.x)


async def testbench(ctx: SimulatorContext) -> None:
    curve, g = core.curve, core.curve.generator
    ctx.set(core.request.payload, {"k": 42, "x": g.x, "y": g.y})
    ctx.set(core.request.valid, 1)
    await ctx.tick().until(core.request.ready)
    ctx.set(core.request.valid, 0)

    ctx.set(core.response.ready, 1)
    response, square = await (
        ctx.tick().sample(core.response.payload, squarer.o).until(core.response.valid)
    )
    assert response.status == Status.POINT
    assert (response.x, response.y) == curve.multiply(42, g)
    assert square == curve.field.square(response.x)
    print(f"42 G has x = {response.x:x}, and x^2 = {square:x}")


simulator = Simulator(m)
simulator.add_clock(1e-8)
simulator.add_testbench(testbench)
simulator.run()
