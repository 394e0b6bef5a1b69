"""What has to hold of every scheme, whichever is added."""

import re
from collections import defaultdict

import pytest

from ecc_core import Opcode, get_curve
from ecc_core.designs.plan import Plan
from ecc_core.firmware.sources import driver_files
from ecc_core.protocol.codes import NO_OPERATION, WIDE_OPCODE_BITS
from ecc_core.schemes.catalogue import KEY_USES, OPERATIONS, SCHEMES
from ecc_core.verify.reference import REFERENCES
from support import ROOT, TOY_EDWARDS, TOY_FILE, TOY_FILES, TOY_MONTGOMERY

PACKAGE = ROOT / "ecc_core"


def test_every_folder_is_a_scheme_with_a_reference_and_calls_on_the_host():
    folders = {path.parent.name for path in PACKAGE.glob("schemes/*/operations.py")}
    assert folders == {scheme.name for scheme in SCHEMES}
    assert [reference.scheme for reference in REFERENCES] == list(SCHEMES[:-1])
    assert SCHEMES[-1].name == "curves"  # `SeveralReference` answers for that one.
    assert folders <= {path.stem for path in PACKAGE.glob("host/schemes/*.py")}


@pytest.mark.parametrize("reference", REFERENCES, ids=lambda each: each.scheme.name)
def test_no_operation_lacks_its_reference(reference):
    assert {operation.name for operation in reference.scheme.operations} <= vars(reference).keys()


def test_the_c_driver_has_every_operation():
    used = set(re.findall(r"ECC_OP_(\w+)", driver_files()["ecc_core.c"]))
    assert {opcode.name for opcode in Opcode} - used == {"PROBE"}  # `describe_slot` tells more.


def test_a_code_has_one_name_and_a_name_one_meaning_on_each_curve():
    names = defaultdict(set)
    for operation in OPERATIONS:
        names[operation.code].add(operation.name)
    assert all(len(each) == 1 for each in names.values())
    assert len(names) == len(Opcode)
    assert names.keys() <= set(range(1 << WIDE_OPCODE_BITS)) - {NO_OPERATION}
    for curve in map(get_curve, (*TOY_FILES.values(), TOY_EDWARDS, TOY_MONTGOMERY)):
        suited = [operation.name for operation in OPERATIONS if operation.suits(curve)]
        assert len(set(suited)) == len(suited)


def test_the_codes_that_users_have_stay():
    names = """multiply add subtract double validate decompress public_key ecdh cofactor_ecdh sign
        verify embed encrypt decrypt extract load_key load_signing_key clear hash seed seal_key
        generate_key derive_key sign_sealed probe sign_again erase_slot describe_slot recover"""
    assert [Opcode(code).label for code in range(29)] == names.split()


def test_no_two_sealed_uses_derive_the_same_key():
    sealed = [use for use in KEY_USES.values() if use.flags is not None]
    assert (
        len({use.derivation for use in sealed}) == len({use.flags for use in sealed}) == len(sealed)
    )


def test_no_caller_can_give_a_private_code():
    plan = Plan.of(TOY_FILE, operations="sealed")
    private = plan.operations.codes_of(plan.operations.private)
    assert plan.request_fields["op"] == 5
    assert min(private) == 32
    assert set(private) < plan.program.entries.keys()
