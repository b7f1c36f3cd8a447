import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from pdfs import make_pdf

from ccf.cli import main

EXAMPLE = Path(__file__).parents[3] / "examples" / "contracts"
PROJECT, DOCUMENTS = EXAMPLE / "project.toml", EXAMPLE / "documents"
PLUG_IN = """
from ccf.evidence.base import LabellingFunction, Proposal

class Ending(LabellingFunction):
    def propose(self, passages, vocabulary):
        yield Proposal(1, *passages.spans[-1], 0.9)
"""


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.jsonl"


def suggest(*arguments):
    return CliRunner().invoke(main, ["suggest", *map(str, arguments)], catch_exceptions=False)


def cells(output):
    return {(row["id"], row["question"]): row for row in map(json.loads, output.read_text().splitlines())}


def validated(folder, rows):
    (path := folder / "accepted.csv").write_text(f"id,question,value,start,end\n{rows}\n")
    return path


def test_the_example_gets_a_row_for_each_document_and_question(output):
    assert suggest(PROJECT, DOCUMENTS, "-o", output).exit_code == 0
    found = cells(output)
    assert len(found) == 15
    first = found["ferry.txt", "disputes"]["candidates"][0]
    assert (first["value"], first["page"]) == ("an arbitrator", None)
    assert "single arbitrator" in first["text"] == (DOCUMENTS / "ferry.txt").read_text()[first["start"] : first["end"]]


def test_a_snippet_from_a_pdf_has_its_page(tmp_path, output):
    pages = [(DOCUMENTS / name).read_text() for name in ("garden.txt", "ferry.txt")]
    suggest(PROJECT, make_pdf(tmp_path / "both.pdf", pages), "-o", output)
    assert cells(output)["both.pdf", "disputes"]["candidates"][0]["page"] == 2


def test_a_validated_document_without_evidence_teaches_not_mentioned(tmp_path, output):
    rows = "bakery.txt, renewal ,Automatically,30.0,90\nprinter.txt,,,,\nferry.txt,,,,"
    suggest(PROJECT, DOCUMENTS, "--validated", validated(tmp_path, rows), "-o", output)
    assert cells(output)["library.txt", "disputes"]["value"] == []


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("lost.txt,renewal,automatically,0,5", "no document with the id 'lost.txt'"),
        ("ferry.txt,price,automatically,0,5", "unknown evidence question 'price'"),
        ("ferry.txt,renewal,never,0,5", "unknown label 'never'"),
        ("ferry.txt,renewal,automatically,0,5000", "outside the text"),
        ("ferry.txt,renewal,automatically,zero,5", "start must be a whole number"),
    ],
)
def test_a_wrong_validation_is_named_and_nothing_is_written(tmp_path, output, row, message):
    result = suggest(PROJECT, DOCUMENTS, "--validated", validated(tmp_path, row), "-o", output)
    assert "accepted.csv, line 2" in result.output
    assert message in result.output
    assert not output.exists()


def test_an_operator_adds_a_function_through_the_environment(tmp_path, output):
    (tmp_path / "mine.py").write_text(PLUG_IN)
    question = 'kind = "evidence"\nprompt = "?"\nlabels = ["a", "b"]\nfunctions = ["ending"]'
    (project := tmp_path / "project.toml").write_text(f'name = "own"\n[questions.last]\n{question}')
    subprocess.run(
        [sys.executable, "-m", "ccf", "suggest", project, DOCUMENTS, "-o", output],
        env=os.environ | {"CCF_FUNCTIONS": "ending=mine:Ending"},
        cwd=tmp_path,
        check=True,
    )
    first = cells(output)["ferry.txt", "last"]["candidates"][0]
    assert (first["value"], first["text"][:2], first["agreeing"]) == ("b", "6.", 1)
