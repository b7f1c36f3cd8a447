import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from ccf.definition import read_definition
from ccf.formats.reading import read_rows
from tasks.importing import import_items
from tasks.projects import create_project, start_project

ROOT = Path(__file__).parent.parent


def test_the_reference_is_current():
    lines = runpy.run_path(str(ROOT / "docs/make_reference.py"))["lines"]
    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8").splitlines() == "\n".join(lines()).splitlines()


def test_every_link_between_pages_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
    links = [page.parent / to for page in pages for to in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links and [link for link in links if not link.exists()] == []


def test_help_loads_no_heavy_library():
    code = "import sys, ccf.cli; print([name for name in ('django', 'numpy', 'pydantic') if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.django_db
def test_the_tang_example_starts_from_files_shaped_like_the_public_corpus(tmp_path):
    example = ROOT / "examples/tang"
    poems = [{"author": "某", "title": "題", "paragraphs": lines} for lines in (["春風。", "秋月。"], [])]
    (tmp_path / "poet.tang.0.json").write_text(json.dumps(poems))
    subprocess.run([sys.executable, example / "prepare.py", tmp_path, tmp_path / "poems.jsonl"], check=True)
    project = create_project(read_definition(example / "project.toml"))
    assert str(import_items(project, read_rows(tmp_path / "poems.jsonl"))) == "1 item added."
    gold = import_items(project, read_rows(example / "gold.jsonl"), gold=True)
    assert str(gold) == "15 items added, 30 gold answers set."
    start_project(project)
