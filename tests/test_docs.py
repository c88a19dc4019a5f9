import re
import shlex
from pathlib import Path

import pytest
import typer
from helpers import ROOT, planned, write_recordings

from dasuite import SweepConfig
from dasuite.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_python_examples_run():
    names = {}
    exec("\n".join(blocks("python-api.md", "python")), names)
    assert len(names["answers"]) == len(names["probabilities"]) == 120
    assert names["own"].studies["trials"][0] == 6


def test_the_example_sweep_files_load():
    for block in blocks("sweep-files.md", "yaml"):
        whole = block.startswith(("name:", "source:"))
        Path("s.yaml").write_text(block if whole else f"source: a.csv\ntarget: b.csv\n{block}")
        assert SweepConfig.load("s.yaml").n_pairs
    assert list(SweepConfig.load("s.yaml").extraction.calculators)[-1] == "quantile"


def test_the_readmes_sweep_file_is_enough():
    sweep_file = write_recordings("videos").with_name("my-sweep.yaml")
    sweep_file.write_text("".join(blocks(PAGES[0], "yaml")))
    [(plan, _)] = planned(sweep_file)
    assert (plan.study.name, plan.study.protocol) == ("sa audio", "within-corpus")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_parses(page):
    commands = typer.main.get_command(app).commands
    for line in re.findall(r"^dasuite (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        assert commands[name].make_context(name, words).args == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
