"""`--config` and `config=`: a core is one file."""

import argparse
import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from ecc_core import ApbCore, Core, InputError, Simulator, generate_verilog, get_curve, report
from ecc_core.cli import _parser
from ecc_core.designs.catalogue import DESIGNS
from ecc_core.designs.config import KEYS, Config, header_section, settings_of
from ecc_core.designs.plan import Plan
from support import TOY_EDWARDS, TOY_FILE, TOY_FILES

FORMAT_1 = Path(__file__).with_name("format_1.toml")
OWN_DESIGN = (
    "from ecc_core.extend import new_design\nDESIGN = new_design('mine', 'binary', like='compact')"
)


@pytest.fixture(autouse=True)
def save(tmp_path, monkeypatch):
    """Write `cores/core.toml`, which has `toy.toml` beside it."""
    monkeypatch.chdir(tmp_path)
    Path("cores").mkdir()
    shutil.copy(TOY_FILE, "cores")
    return Path("cores/core.toml").write_text


@pytest.fixture
def header(run, monkeypatch):
    """What `generate` writes with these flags, without the hardware, which takes the time."""
    monkeypatch.setattr("ecc_core.flow.verilog.convert", lambda *_: "")
    monkeypatch.setattr("ecc_core.flow.verilog.with_interfaces", lambda *_: "")
    return lambda flags: run(f"generate {flags} -o -")


def test_every_command_that_takes_a_design_takes_a_config_of_its_flags():
    def flags(parser):
        yield {flag[2:] for action in parser._actions for flag in action.option_strings}
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                yield from (each for inner in action.choices.values() for each in flags(inner))

    commands = list(flags(_parser()))
    assert all(("config" in each) == ("design" in each) for each in commands)
    generate = next(each for each in commands if "resetn" in each)
    others = {"", "help", "config", "output", "force", "no-harden", "no-resetn"}
    assert generate - others == {key.replace("_", "-") for key in KEYS}


def test_format_1_opens_and_its_verilog_is_made_again_from_its_header(run):
    run(f"generate --config {FORMAT_1} -o core.v")
    verilog = Path("core.v").read_text()
    assert "design  compact, digit 2, up to 4 DSPs, 2 cores\n" in verilog
    assert "module kept_core(pclk, presetn," in verilog
    assert Config.of("core.v").plan() == Config.of(FORMAT_1).plan()
    assert Config.of("core.v").plan().operations.names == ("multiply", "add", "double")
    assert generate_verilog(config="core.v") == verilog


def test_a_file_is_as_its_flags_and_a_flag_overrides_it(header, save):
    save(
        'curve = "toy.toml"\noperations = "add, double"\nstages = 2\nharden = true\n'
        'bus = "AXI-Lite"\nresetn = true\nname = "top"\ntarget = "ecp5"'
    )
    config, curve = "--config cores/core.toml", "--curve cores/toy.toml"
    flags = "--operations add,double --stages 2 --harden --bus axi-lite --resetn --name top"
    assert header(config) == header(f"{curve} {flags} --target ecp5")
    flags = "--operations add --stages 3 --name ecc_core --target generic"
    undone = f"{config} {flags} --no-harden --no-resetn --bus none"
    assert header(undone) == header(f"{curve} {flags}")
    arguments = {"operations": "add", "stages": 3, "name": "ecc_core", "target": "generic"}
    arguments |= {"harden": False, "resetn": False, "bus": None}
    assert generate_verilog(config="cores/core.toml", **arguments) == header(undone)


@pytest.mark.parametrize(
    ("curve", "design", "options"),
    [
        *((TOY_FILES[kind], name, {}) for kind in DESIGNS for name in DESIGNS[kind]),
        ("P-256", "balanced", {"dsps": 7, "teeth": 0, "window": 0, "operations": "all,sealed"}),
        ("P-384", "compact", {"digit": 5, "harden": True, "target": "asic"}),
        ("sect163k1", "cheung", {"multipliers": 2, "digit": 9, "cores": 3}),
        ("curve25519", "fast", {"operations": "ecdh"}),
        (TOY_EDWARDS, "tiny", {"operations": "sign,verify"}),
        (replace(get_curve(TOY_FILE), name="B-163"), "balanced", {}),
        (replace(get_curve(TOY_FILE), name='é😀 */ `x ", a = "0" } \\'), "balanced", {}),
    ],
)
def test_a_header_gives_its_plan_again_and_is_lines_of_ascii(curve, design, options):
    plan = Plan.of(curve, design, **options)
    lines = list(header_section(settings_of(plan)))
    assert all(line.isascii() and line.isprintable() and line[-1] != "\\" for line in lines)
    Path("core.v").write_text("".join(f"// {line}\n" for line in lines))
    again = Config.of("core.v").plan()
    assert (again, again.curve.name, again.curve.cofactor) == (
        plan,
        plan.curve.name,
        plan.curve.cofactor,
    )


def test_a_header_holds_no_default_of_its_curves():
    assert settings_of(Plan.of("P-256")).keys() == {"curve", "design", "target"}


def test_a_header_names_a_users_design_and_asks_for_its_file(header, cli, save):
    Path("cores/mine.py").write_text(OWN_DESIGN)
    save('curve = "toy.toml"\ndesign = "mine.py"\ndigit = 2')
    Path("core.v").write_text(first := header("--config cores/core.toml"))
    assert "mine.py" not in first
    status, _, err = cli(*"generate --config core.v -o -".split())
    assert (status, "core.v was made with a design of your own, 'mine'" in err) == (2, True)
    assert header("--config core.v --design cores/mine.py") == first


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_opens_as_windows_saves_it(header, encoding):
    expected = header(f"--config {FORMAT_1}")
    for text in (FORMAT_1.read_text(), f"// © the user\n{expected}"):
        Path("saved").write_text(text, encoding, newline="\r\n")
        assert header("--config saved") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stage = 2", "unknown key 'stage'; the nearest are stages"),
        ("stages = true", "stages must be a whole number, not true"),
        pytest.param(f"stages = 0x{5000 * 'f'}", "far too large", id="huge"),
        ("stages = 2.0", "stages must be a whole number"),
        ('harden = "yes"', "harden must be true or false, not the text 'yes'"),
        ("resetn = 1", "resetn must be true or false"),
        ("curve = 163", "curve must be text"),
        ("operations = [1]", "must be a name in quotes"),
        ('operations = ["sing"]', "unknown operation 'sing'"),
        ('curve = "B-164"', "the nearest are B-163"),
        ('curve = "-"', "unknown curve"),
        ('curve = "a\\toy.toml"', "write a path with /"),
        ("curve = { p = 97 }", "missing a, b"),
        ('design = "balance"', "nearest: balanced"),
        ('bus = "pci"', "unknown bus"),
        ('target = "xc8"', "unknown target"),
        ('[core]\ncurve = "B-163"', "'core' is a heading"),
        ("[design]\nstages = 2", "design is a heading"),
        ("stages = 2\nStages = 3", "given twice"),
        ("format = 2\nlater = 1", "reads format 1, not 2"),
        ("format = true", "format must be a whole number"),
        ("curve = B-163", "not valid TOML"),
        ("# nothing\n", "is blank"),
        ("stages = 2", "has no curve"),
        (TOY_FILE.read_text(), "it is a curve file"),
        ("// Module ecc_core: from an older release\n", "its header has no configuration"),
        pytest.param("#" * 70_000, "larger than 64 KiB", id="large"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(cli, save, text, cause):
    if text:
        save(text)
    status, _, err = cli(*"mul --config cores/core.toml --scalar 1".split())
    assert (status, err.count("\n"), "cores/core.toml" in err, cause in err) == (2, 1, True, True)
    with pytest.raises(InputError, match=r"cores/core\.toml"):
        Core(config="cores/core.toml")


def test_no_output_replaces_the_file_or_one_that_it_names(cli, save):
    Path("cores/mine.py").write_text(OWN_DESIGN)
    save('curve = "toy.toml"\ndesign = "mine.py"')
    for path in Path("cores").iterdir():
        status, _, err = cli(*f"generate --config cores/core.toml --force -o {path}".split())
        assert (status, "is also an input" in err) == (2, True)
        with pytest.raises(InputError, match="is also an input"):
            Simulator(config="cores/core.toml", vcd=path)


def test_standard_input_is_the_config_or_another_file(header, cli, stdin):
    stdin(b'curve = "cores/toy.toml"')
    assert header("--config -") == header("--curve cores/toy.toml")
    assert "only one file" in cli(*"hash - --config -".split())[2]


def test_a_simulation_adds_what_it_needs_and_passes_over_the_top_module(run, save):
    save('curve = "toy.toml"\noperations = "add"\nbus = "apb"\nname = "top"\ntarget = "asic"')
    curve = get_curve(TOY_FILE)
    doubled = curve.add(curve.generator, curve.generator)
    assert f"{doubled.x:02x}" in run("point double G --config cores/core.toml")
    assert Simulator(config="cores/core.toml").operations == ("multiply", "add")
    assert Simulator(config="cores/core.toml", operations=()).operations == ("multiply",)


def test_python_takes_a_config_wherever_it_takes_a_curve(save, monkeypatch):
    save('curve = "toy.toml"\nstages = 2\nbus = "wishbone"')
    config = Path("cores/core.toml")
    assert Core(config=config, stages=None).latency == Core(TOY_FILE, stages=2).latency
    assert ApbCore(config=config, stages=3).latencies == Core(TOY_FILE, stages=3).latencies
    monkeypatch.setitem(report.__globals__, "report_on", lambda *given: given)
    assert report(config=config) == (Plan.of(TOY_FILE, target="xc7", stages=2), None, "wishbone")
    for wrong in ({}, {"config": 3}, {"config": config, "bus": "apb"}):
        with pytest.raises(InputError):
            Core(**wrong)


def test_a_board_has_to_be_the_files_core(cli, save, plug):
    plug(TOY_FILE, "slots").identity = SimpleNamespace(
        design="balanced", options={"stages": 2}, curves=None
    )
    line = "slot clear --config cores/core.toml --port model".split()
    save('curve = "toy.toml"\nstages = 2\nharden = false\nbus = "apb"')
    assert cli(*line)[0] == 0
    save("stages = 3")
    assert "has stages 2, not 3: leave out stages in cores/core.toml" in cli(*line)[2]
    assert cli(*line, "--stages", "2")[0] == 0
    save("harden = true")
    assert "is not hardened" in cli(*line)[2]


def test_a_build_records_the_options_and_not_the_file(run, save, monkeypatch):
    monkeypatch.setattr("ecc_core.board.build.Project.missing_tools", lambda _: ["vivado"])
    save('curve = "toy.toml"\ndesign = "compact"\ndigit = 2\noperations = ["add"]\nbus = "apb"')
    run("board build --config cores/core.toml --toolchain vivado -o folder")
    record = json.loads(Path("folder/options.json").read_text())
    expected = {"curve": "cores/toy.toml", "design": "compact", "digit": 2, "operations": "add"}
    assert (record.items() >= expected.items(), "config" in record) == (True, False)


def test_explore_searches_the_sizes_and_keeps_the_rest(cli, header, save):
    numbers = '{ polynomial = [7, 1, 0], a = 1, b = 3, gx = "47", gy = "6b", order = 71 }'
    for curve in ('"toy.toml"', numbers):
        save(f'curve = {curve}\ndesign = "harb"\ncores = 2\nbus = "apb"\nname = "top"')
        _, out, err = cli("explore", "--config", "cores/core.toml")
        assert "sets aside cores in cores/core.toml" in err
        made = header(" ".join(shlex.split(out.splitlines()[-1])[2:-2]))
        assert all(part in made for part in ("Module top:", "design  harb", "s_apb_pready"))
        assert "cores" not in made
