"""A Python option of the wrong type is an error, and is never taken for its truth value."""

import pytest

from ecc_core import Board, Core, InputError, Simulator, generate_verilog, get_curve, units
from support import TOY_FILE

TOY = get_curve(TOY_FILE)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Core(TOY, harden="false"),
        lambda: Core(TOY, stages="2"),
        lambda: Core(TOY, multipliers=True),
        lambda: Core(TOY, target=None),
        lambda: generate_verilog(TOY, bus=["wishbone"]),
        lambda: Simulator(TOY, progress="no"),
        lambda: Simulator(TOY, backend=None),
        lambda: Simulator(TOY, vcd=True),
        lambda: Simulator(TOY, operations="all").ecdh(1, TOY.generator, cofactor="false"),
        lambda: Simulator(TOY, operations="all").load_key(1, 1, signing="false"),
        lambda: Board("port", baud="115200"),
        lambda: Board("port", timeout="1"),
        lambda: Board(3),
        lambda: units.Multiplier(TOY.field, late_addend="no"),
        lambda: units.Reducer(TOY.field, width="9"),
    ],
)
def test_an_option_of_the_wrong_type_is_refused(call):
    with pytest.raises(InputError):
        call()


def test_a_flag_may_be_0_or_1_and_a_choice_in_any_case():
    assert "entropy" in dict(Core(TOY, harden=1).request.p.shape())
    shouted = generate_verilog(TOY, target="XC7", bus="Wishbone", harden=0)
    assert shouted == generate_verilog(TOY, target="xc7", bus="wishbone")
