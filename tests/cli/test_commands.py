import json
import re

import pytest

from ecc_core import Core, get_curve
from support import NIST_BINARY, TOY_FILE, TOY_FILES

TOY = get_curve(TOY_FILE)
ON_TOY = ("--curve", TOY_FILE)


def test_curves_lists_both_names(cli):
    status, out, _ = cli("curves")
    assert (status, len(out.splitlines())) == (0, 35)
    assert re.search(r"sect163r2 +B-163 .* x\^163 \+ x\^7", out)
    assert re.search(r"sect163r2 .*weak: small.*\n(.*\n)*onb270 .*weak: composite m", out)
    assert re.search(r"secp256r1 +P-256 .* 2\^256 - 2\^224 \+ 2\^192 \+ 2\^96 - 1\n", out)


def test_mul_prints_the_point(cli):
    x, y = TOY.multiply(0x1F, TOY.generator)
    status, out, err = cli("mul", *ON_TOY, "--scalar", "1F", "--stages", "2")
    assert (status, err) == (0, "")
    assert re.fullmatch(rf"x = {x:02x}\ny = {y:02x}\ncycles = \d+\n", out)


def test_mul_prints_json(cli):
    p = TOY.multiply(3, TOY.generator)
    x, y = TOY.multiply(6, TOY.generator)
    point = json.loads(
        cli("mul", *ON_TOY, "--scalar", "2", "--point", "{:x},{:x}".format(*p), "--json")[1]
    )
    cycles = point["cycles"]
    assert point == {"x": f"{x:02x}", "y": f"{y:02x}", "infinity": False, "cycles": cycles}
    infinity = json.loads(cli("mul", *ON_TOY, "--scalar", "0", "--json")[1])
    assert infinity == {"x": None, "y": None, "infinity": True, "cycles": cycles}


@pytest.mark.parametrize(
    ("arguments", "multiple"),
    [("add G 2G", 3), ("add G G", 2), ("subtract G G", 0), ("subtract 00 G", -1), ("double 2G", 4)],
)
def test_point_adds_subtracts_and_doubles(cli, arguments, multiple):
    arguments = arguments.replace("2G", "{:x},{:x}".format(*TOY.multiply(2, TOY.generator)))
    got = json.loads(cli("point", *arguments.split(), *ON_TOY, "--json")[1])
    point = None if got["infinity"] else (int(got["x"], 16), int(got["y"], 16))
    assert point == TOY.multiply(multiple, TOY.generator)


def test_mul_writes_a_waveform_with_readable_names(cli, tmp_path):
    assert cli("mul", *ON_TOY, "--scalar", "5", "--vcd", tmp_path / "run.vcd")[0] == 0
    text = (tmp_path / "run.vcd").read_text()
    for scope in ("sequencer", "multiplier", "squarer"):
        assert f"$scope module {scope} " in text
    codes = {name: code for code, name in re.findall(r"\$var \w+ \d+ (\S+) (\S+)", text)}
    assert {"clk", "in_k", "out_valid", "read_0", "multiplier_result", "squarer_a"} <= set(codes)
    assert f"b{TOY.multiply(5, TOY.generator).x:b} {codes['out_x']}\n" in text


def test_a_refused_point_still_leaves_its_waveform(cli, tmp_path):
    assert (
        cli("mul", *ON_TOY, "--scalar", "5", "--point", "1,1", "--vcd", tmp_path / "run.vcd")[0]
        == 1
    )
    assert "out_status" in (tmp_path / "run.vcd").read_text()


def test_no_output_replaces_the_curve_file(cli, tmp_path):
    curve = tmp_path / "mine.toml"
    curve.write_text(TOY_FILE.read_text())
    assert cli("generate", "--curve", curve, "-o", curve)[0] == 2
    assert cli("mul", "--curve", curve, "--scalar", "1", "--vcd", curve)[0] == 2
    assert curve.read_text() == TOY_FILE.read_text()


def test_generate_names_the_module(cli, tmp_path):
    assert cli("generate", *ON_TOY, "--name", "mine", "-o", tmp_path / "core.v")[0] == 0
    assert "\nmodule mine(clk, " in (tmp_path / "core.v").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["core.v"]


def test_generate_reports_the_cycles_of_each_operation(cli, tmp_path):
    err = cli("generate", *ON_TOY, "--operations", "ecdsa", "-o", tmp_path / "core.v")[2]
    latencies = Core(TOY, operations="ecdsa").latencies
    assert "cycles: multiply {multiply}, sign {sign}, verify {verify};".format(**latencies) in err


@pytest.mark.slow
def test_choices_match_in_any_letter_case(cli):
    for line in (
        "generate --target xc7 --bus axi-lite --design compact --operations ecdh -o -",
        "mul --scalar 5 --point g --simulator builtin",
        "point double g",
    ):
        shouted = [word if word.startswith("-") else word.upper() for word in line.split()]
        expected = cli(*line.split(), *ON_TOY)
        assert (expected[0], cli(*shouted, *ON_TOY)) == (0, expected)
    assert cli("mul", *ON_TOY, "--scalar", 5, "--point", "G") == cli("mul", *ON_TOY, "--scalar", 5)


def test_report_counts_cycles_and_area(cli):
    report = json.loads(cli("report", *ON_TOY, "--json")[1])
    assert report["cycles"] == sum(report["breakdown"].values())
    assert report["luts"] > report["memory_luts"] > 0
    assert report["flip_flops"] > 5 * TOY.field.m
    assert report["depth"] > 1
    text = cli("report", *ON_TOY)[1]
    assert re.search(rf"LUTs +{report['luts']}\n", text)
    assert report["tool"] in text
    assert re.search(rf"estimated clock on ECP5, MHz +{report['estimated_clock_mhz']}\n", text)


@pytest.mark.slow
def test_report_counts_a_prime_cores_dsps_and_carry_chain(cli):
    report = json.loads(cli("report", "--curve", TOY_FILES["prime"], "--json")[1])
    assert report["cycles"] == sum(report["breakdown"].values())
    assert 1 <= report["dsps"] < report["max_dsps"]
    assert report["carry"] > 7


@pytest.mark.slow
def test_report_routes_on_request(cli):
    report = json.loads(cli("report", *ON_TOY, "--route", "--json")[1])
    routed = report["route"]
    assert routed["time_us"] == pytest.approx(report["cycles"] / routed["clock_mhz"], abs=0.001)
    delays = [delay for _, delay in routed["critical_path"]]
    assert sum(delays) == pytest.approx(1000 / routed["clock_mhz"], rel=0.1)
    text = cli("report", *ON_TOY, "--route")[1]
    assert re.search(r"critical path, ns\n  (sequencer|multipl|squarer|regist|scalar|handsh)", text)
    assert routed["device"] in text


@pytest.mark.benchmark
def test_report_sizes_and_routes_the_core_behind_its_bus(cli):
    flags = ("report", *ON_TOY, "--operations", "ecdh", "--route")
    bare, behind = (json.loads(cli(*flags, "--json", *b)[1]) for b in ([], ["--bus", "wishbone"]))
    routed = behind["route"]
    assert (behind["luts"] > bare["luts"], routed["luts"] > bare["route"]["luts"]) == (True, True)
    assert (behind["bus"], behind["latencies"]) == ("wishbone", bare["latencies"])
    time = routed["times_us"]["ecdh"]
    assert time == pytest.approx(behind["latencies"]["ecdh"] / routed["clock_mhz"], abs=0.001)
    text = cli(*flags, "--bus", "wishbone")[1]
    assert re.search(rf"time to ecdh, us +{time}\nrouted LUTs +{routed['luts']:,}\n", text)


def key_file(path, heading="[toy]", wrong=0):
    pairs = ((d, *TOY.multiply(d + wrong * (d == 2), TOY.generator)) for d in (1, 2, 3))
    path.write_text(
        heading + "".join("\nd = {:x}\nQx = {:x}\nQy = {:x}\n".format(*p) for p in pairs)
    )
    return path


def test_check_passes_good_keys_and_names_the_line_of_a_bad_one(cli, tmp_path):
    status, out, err = cli("check", key_file(tmp_path / "good.rsp", ""), *ON_TOY)
    assert (status, out.splitlines()[-1]) == (0, "3 passed, 0 failed")
    assert err == ""
    status, out, _ = cli("check", key_file(tmp_path / "bad.rsp", wrong=1), *ON_TOY)
    assert (status, out.splitlines()[-1]) == (1, "2 passed, 1 failed")
    assert "FAILED at line 6" in out


@pytest.mark.slow
def test_check_skips_the_curves_that_a_design_is_not_for(cli, tmp_path):
    pairs = (
        "[{}]\nd = 1\nQx = {:x}\nQy = {:x}\n".format(c, *get_curve(c).generator)
        for c in ("P-192", "sect113r1")
    )
    (tmp_path / "keys.rsp").write_text("".join(pairs))
    status, out, _ = cli("check", tmp_path / "keys.rsp", "--stages", 2)
    assert (status, out.splitlines()[-1]) == (0, "1 passed, 0 failed, 1 skipped")
    assert re.search("skipped, as balanced has no choice of stages.*: P-192", out)
    # This one shows only when the multiplier is fitted to its budget.
    status, out, _ = cli("check", tmp_path / "keys.rsp", "--design", "compact", "--digit", 113)
    assert (status, out.splitlines()[-1]) == (0, "1 passed, 0 failed, 1 skipped")


def test_check_does_not_pass_by_checking_nothing(cli, tmp_path):
    for arguments in ((), ON_TOY):
        status, _, err = cli("check", key_file(tmp_path / "keys.rsp", "[X-1]"), *arguments)
        assert (status, "only for X-1" in err) == (2, True)


@pytest.mark.needs("verilator")
@pytest.mark.parametrize(
    ("curve", "design"),
    [
        ("P-256", "balanced"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in (
                *((c, "balanced") for c in ("B-163", "K-233", "P-224", "P-521")),
                ("K-163", "hossain"),
                ("B-163", "cheung"),
                *(("P-256", design) for design in ("fast", "compact", "jacobian")),
            )
        ),
        *(
            pytest.param(c, "balanced", marks=pytest.mark.benchmark)
            for c in ("K-163", "B-233", *NIST_BINARY[4:], "P-192", "P-384")
        ),
    ],
)
def test_nists_key_pairs_pass_on_the_hardware(cli, nist_vectors, curve, design):
    keys, options = nist_vectors / "KeyPair.rsp", ("--design", design, "--simulator", "verilator")
    status, out, _ = cli("check", keys, "--curve", curve, *options)
    assert (status, out.splitlines()[-1]) == (0, "10 passed, 0 failed")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "required: COMMAND"),
        ("mul --curve B-164 --scalar 1", 2, "nearest are B-163"),
        ("mul --curve B-163", 2, "--scalar --scalar-file is required"),
        ("mul --curve B-163 --scalar 12z", 2, "not hexadecimal"),
        ("mul --curve B-571 --scalar " + "f" * 143, 2, "too wide: 572 bits"),
        ("mul --curve TOY --scalar 1 --point 80,1 --vcd kept", 2, "x is too wide"),
        ("mul --curve TOY --scalar 1 --point 1,1", 1, "not on toy"),
        ("mul --curve TOY --scalar 1 --vcd absent/run.vcd", 2, "cannot write absent/run.vcd"),
        ("mul --curve TOY --scalar 1 --vcd kept --simulator verilator", 2, "built-in"),
        ("mul --curve kept --scalar 1", 2, "not valid TOML"),
        ("generate --curve B-163 --stages 9 -o kept", 2, "stages must be from 1"),
        ("generate --curve B-163 --design balance -o kept", 2, "nearest: balanced"),
        ("generate --curve B-163 --name 1st -o kept", 2, "not a Verilog identifier"),
        ("generate --curve B-571 -o .", 2, "cannot write"),
        ("generate --curve TOY -o new/", 2, "cannot write"),
        ("generate --curve B-163 --digit 4 -o kept", 2, "no choice of digit; compact has"),
        ("generate --curve P-256 --design li -o kept", 2, "li is not for prime curves"),
        ("generate --curve B-163 --design jacobian -o kept", 2, "not for binary curves"),
        ("generate --curve P-256 --stages 2 -o kept", 2, "no design for prime curves has"),
        ("generate --curve P-256 --design compact --digit 200 -o kept", 2, "raise --dsps"),
        ("report --curve brainpoolP384r1 --design fast --route", 2, "18-bit multipliers, too many"),
        ("report --curve P-256 --route --device xc7", 2, "DSP blocks, which nextpnr does not time"),
        ("report --curve B-163 --device xc7", 2, "goes with --route"),
        (
            "board build --curve brainpoolP256r1 --design fast -o new",
            2,
            "DSP blocks.*balanced fits",
        ),
        ("generate --curve sect131r1 --operations halve -o kept", 2, "unknown operation 'halve'"),
        ("point add G --curve TOY", 2, "required: Q"),
        ("point add G 1,1 --curve TOY", 1, "not on toy"),
        ("explore --curve B-163 --operations sing", 2, "unknown operation"),
        ("explore --curve B-163 --design throughput --harden", 2, "cannot be hardened"),
        ("explore --curve P-256 --operations encrypt", 2, "no design for P-256 will do"),
        ("explore", 2, "either --curve or --security"),
        ("explore --security 300", 2, "no standard curve gives 300 bits"),
        ("report --curve K-571 --design fast --route", 2, "too many to route"),
        ("explore --curve TOY --plot kept", 2, "must end in"),
        ("explore --curve TOY --max-luts 0", 2, "at least 1"),
        ("check absent.rsp", 2, "cannot read absent.rsp"),
        ("check kept", 2, "line 1"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_bad_input_gets_one_line_and_costs_nothing(
    cli, tmp_path, monkeypatch, arguments, status, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept").write_text("my work")
    result = cli(*(TOY_FILE if word == "TOY" else word for word in arguments.split()))
    assert result[:2] == (status, "")
    assert re.fullmatch(rf"ecc-core: error: .*{message}.*\n", result[2])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "my work"}
