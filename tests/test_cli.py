"""The commands, as a user runs them, and the pages, in a browser."""

import io
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest
from helpers import cli, command

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = subprocess.run(command("demo", "--no-ui"), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


@pytest.fixture
def page():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(viewport={"width": 1500, "height": 950})
        browser.close()


def test_from_the_demo_to_predictions(demo, monkeypatch):
    monkeypatch.chdir(demo[0])
    assert "simulated-demo" in cli("show").stdout
    table = pd.read_csv(io.StringIO(cli("show", "simulated-demo", "--csv").stdout))
    assert list(table["method"]) == ["sa", "sa", "sa", "dann"]
    assert (table["target/uar"] > table["baseline/uar"] + 0.1).all()
    assert "grid" in cli("sweep", "demo/sweep.yaml", "--dry-run").stdout
    export = cli("export", "simulated-demo", "-o", "best.yaml", "--study", "3", "--model", "model")
    assert export.returncode == 0, export.stderr
    predict = cli("predict", "model", "demo/simulated-court.csv", "-o", "out.csv")
    assert "not fit to judge" in predict.stderr
    answers = pd.read_csv("out.csv")
    assert list(answers) == ["id", "prediction", "p_deceptive", "p_truthful"]
    labels = pd.read_csv("demo/simulated-court.csv")["label"]
    assert (answers["prediction"] == labels).mean() == pytest.approx(table["target/accuracy"][2])
    assert "Did you mean 'simulated-demo'?" in cli("show", "simulated-dmeo").stderr


@pytest.mark.parametrize(
    "words",
    [
        "sweep absent.yaml",
        "ui",
        "export name -o best.yaml",
        "predict nowhere t.csv -o out.csv",
        "extract absent.csv -o out.csv",
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing_behind(words):
    done = cli(*words.split())
    assert done.returncode == 2
    assert done.stderr.startswith("Error: ")
    assert "Traceback" not in done.stderr
    assert list(Path().iterdir()) == []


def test_help_imports_nothing_heavy():
    script = "import sys, dasuite.cli; print({'numpy', 'pydantic', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_printed_link_shows_the_studies_and_three_trials_side_by_side(demo, page):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    words = command("ui", "--no-browser", "--port", port)
    server = psutil.Popen(words, cwd=demo[0], stdout=subprocess.PIPE, text=True)
    try:
        link = server.stdout.readline().strip()
        family = server.children(recursive=True)
        assert link == demo[1].split()[-1].replace("5000", str(port))
        requested = set()
        page.on("request", lambda request: requested.add(request.url))
        page.goto(link)
        for study in ("sa audio", "sa visual", "dann audio+visual", "sa audio+visual"):
            page.get_by_text(study, exact=True).wait_for()
        page.get_by_text(study, exact=True).click()
        compare = page.get_by_text("Compare the leading trials").get_attribute("href")
        page.goto(f"http://127.0.0.1:{port}/{compare}")
        page.get_by_text("roc.png").first.dispatch_event("click")
        plots = "[...document.images].filter(i => i.naturalWidth == 500 && i.offsetWidth > 200)"
        page.wait_for_function(f"{plots}.length == 3")
        assert len(set(page.evaluate(f"{plots}.map(i => i.getBoundingClientRect().top)"))) == 1
        assert all("127.0.0.1" in url for url in requested if url.startswith("http"))
    finally:
        server.terminate()
        server.communicate(timeout=30)
    _, alive = psutil.wait_procs(family, timeout=15)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def test_the_report_fits_a_wide_and_a_narrow_window(demo, page, monkeypatch):
    monkeypatch.chdir(demo[0])
    path = Path(cli("report", "simulated-demo", "-o", "report").stdout.strip())
    page.goto(path.resolve().as_uri())
    assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 22
    for width in (1500, 360):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
