import csv
from pathlib import Path

import pytest
from click.testing import CliRunner

from ccf.cli import main

TEXTS = "text,label\n" + "".join(f"the tide at {n},sea\nthe siege of {n},war\n" for n in range(30))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments, texts=TEXTS):
    Path("texts.csv").write_text(texts)
    return CliRunner().invoke(main, ["simulate", "texts.csv", *arguments.split()], catch_exceptions=False)


def test_it_prints_writes_and_plots_the_comparison():
    result = run("--per-item 1 --gold 10 --workers 5 -o table.csv --plot cost.png")
    assert "times fewer. The crowd is simulated." in result.output
    rows = list(csv.DictReader(Path("table.csv").read_text("utf-8-sig").splitlines()))
    assert [row["strategy"] for row in rows] == [
        "model alone",
        "active learning, random assignment",
        "category routing, random items",
        "the paper's CCF",
        "CCF",
        *["majority vote on every item"] * 3,
    ]
    assert all(float(row["answers_per_item"]) <= 1 for row in rows[:5])
    assert Path("cost.png").read_bytes().startswith(b"\x89PNG")


def test_it_runs_on_another_kind_and_with_no_model():
    result = run("--column theme --kind multi --model none --per-item 2", TEXTS.replace("label", "theme"))
    assert result.exit_code == 0
    assert "model alone" not in result.output


@pytest.mark.parametrize(
    ("arguments", "texts", "message"),
    [
        ("", "text,theme\na,b\n", "line 2: there is no column 'label'"),
        ("--column theme", "text,theme\na,b\n", "add --kind"),
        ("", "text,label\na,sea\nb,\n", "line 3: the label is empty"),
        ("", "text,label\na,sea\nb,sea\n", "at least 2 different labels"),
        ("--gold 60", TEXTS, "leave none"),
        ("--model hmm", TEXTS, "not choice"),
        ("--plot cost.gif", TEXTS, "must end in"),
        ("--plot nowhere/cost.png", TEXTS, "no folder"),
        ("--per-item inf", TEXTS, "finite"),
    ],
    ids=range(9),
)
def test_bad_input_is_named_before_anything_runs(arguments, texts, message):
    result = run(arguments, texts)
    assert result.exit_code and message in result.output
    assert "accuracy" not in result.output
