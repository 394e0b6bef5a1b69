import pytest

from ecc_core import InputError
from ecc_core.benchmark.__main__ import main, parts, update
from ecc_core.benchmark.seeds import Seeds
from ecc_core.benchmark.targets import Target
from support import ROOT


def test_a_table_replaces_its_own_block_and_nothing_else(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- a -->\n<!-- end -->\nprose\n<!-- b -->\nold\n<!-- end -->\n")
    update(page, "a", "first\n")
    update(page, "b", "second\n")
    assert (
        page.read_text()
        == "<!-- a -->\nfirst\n<!-- end -->\nprose\n<!-- b -->\nsecond\n<!-- end -->\n"
    )
    with pytest.raises(InputError, match="no <!-- c -->"):
        update(page, "c", "")


@pytest.mark.parametrize("part", ["usage", "registers"])
def test_the_tables_that_come_from_the_source_are_current(part):
    page, blocks = parts(Seeds())[part]
    for name, text in blocks():
        assert f"<!-- {name} -->\n{text}<!-- end -->" in (ROOT / "docs" / page).read_text()


@pytest.mark.parametrize(("measured", "status"), [(10, 0), (11, 1)])
def test_the_exit_status_holds_the_targets(monkeypatch, capsys, measured, status):
    monkeypatch.setattr("ecc_core.benchmark.soak.blocks", lambda: [Target("cycles", 10, measured)])
    monkeypatch.setattr("sys.argv", ["benchmark", "--only", "soak"])
    assert (main(), "MISSED: cycles: 11" in capsys.readouterr().err) == (status, bool(status))


def test_the_flags_for_seeds_reach_the_parts_and_a_missing_figure_fails(monkeypatch, capsys):
    def blocks(seeds):
        yield Target(str(seeds), 10, float("nan"))

    monkeypatch.setattr("ecc_core.benchmark.engines.blocks", blocks)
    monkeypatch.setattr("sys.argv", "benchmark --only engines --seeds 2 --cached".split())
    assert main() == 1
    assert f"NOT MEASURED: {Seeds(2, cached_only=True)}" in capsys.readouterr().err
