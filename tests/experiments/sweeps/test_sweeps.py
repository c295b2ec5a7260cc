import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image
from support import asprl, free_endpoint, gone, learn, needed, refusal, rows, start, until

from asprl.experiments.reports.measures import Results, interquartile_mean
from asprl.experiments.sweeps.sweep_file import STUDIES, read_sweep

GRID = 'env = "blocks:3"\nlearner = "q-learning"\nalpha = [0.1, 0.5]\nepsilon = [0.1, 0.2]\nseeds = 3\nepisodes = 30\n'


def results(folder):
    return {path.parent.name: rows(path.parent) for path in Path(folder).glob("*/episodes.csv")}


def test_a_sweep_equals_single_runs_and_skips_what_is_done():
    Path("s.toml").write_text(GRID)
    assert "4 run, 0 already there" in asprl("sweep", "s.toml").stdout
    learn("single", "blocks:3", learner="q-learning", alpha=0.5, epsilon=0.2, seeds=3, episodes=30)
    assert rows("single") in results("runs/s").values()
    Path("s.toml").write_text(GRID.replace("0.5]", "0.5, 0.9]"))
    assert "2 run, 4 already there" in asprl("sweep", "s.toml").stdout
    assert "Settings: " in Path("runs/s/report.html").read_text("utf-8")


def test_a_failed_setting_is_reported_and_the_others_are_kept():
    Path("bad.lp").write_text("cState(s,1). oops")
    Path("s.toml").write_text('env = "blocks:3"\nepisodes = 5\nabstraction = ["blocks", "bad.lp", "missing.lp"]')
    done = asprl("sweep", "s.toml", status=1)
    assert "bad.lp:1:" in done.stderr
    assert "Cannot read missing.lp" in done.stderr
    assert len(results("runs/s")) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [("alhpa = 1", "Did you mean alpha?"), ("epsilon = [0.1, 7]", "from 0 to 1"), ("seeds = ", "line 2")],
)
def test_a_mistake_in_the_file_is_found_before_anything_runs(line, message):
    Path("s.toml").write_text(f'env = "blocks:3"\n{line}\n')
    assert message in refusal("sweep", "s.toml")
    assert not Path("runs").exists()


def test_dask_gives_the_same_rows_without_a_shared_disk_and_with_a_worker_killed():
    Path("mine").mkdir()
    Path("mine/part.lp").write_text("cActionCovers(A,A) :- admissible(A).")
    Path("mine/a.lp").write_text('#include "part.lp". cState(s(X),1) :- at(X,_). cStateCovers(s(X),()) :- at(X,_).')
    Path("mine/map.txt").write_text("...G\nS...")
    Path("mine/s.toml").write_text('env = "grid:map.txt"\nabstraction = "a.lp"\nepisodes = 2000\nseed = [0, 1, 2, 3]')
    asprl("sweep", "mine/s.toml", "--out", "local")
    address, dask = free_endpoint(), [sys.executable, "-m", "distributed.cli"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": "elsewhere"}
    Path("elsewhere").mkdir()
    scheduler = [
        *dask[:2],
        f"{dask[2]}.dask_scheduler",
        "--host",
        address,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [
        *dask[:2],
        f"{dask[2]}.dask_worker",
        address,
        "--host",
        "127.0.0.1",
        "--nthreads",
        "1",
        "--no-nanny",
        "--no-dashboard",
    ]
    cluster = [psutil.Popen(command, **quiet) for command in (scheduler, worker, worker)]
    try:
        sweep = start("sweep", "mine/s.toml", "--out", "dask", "--scheduler", address)
        training = until(cluster[1].children)
        cluster[1].kill()
        assert gone(training)
        sweep.communicate()
    finally:
        for process in cluster:
            if process.poll() is None:
                process.kill()
            process.wait()
    assert len(results("local")) == 4
    assert results("dask") == results("local")


def test_the_studies_are_listed_and_are_ordinary_sweep_files():
    assert (
        len(re.findall("Thesis|paper", asprl("reproduce").stdout))
        == 8
        == len(list(map(read_sweep, STUDIES.glob("*.toml"))))
    )
    Path("copy.toml").write_text(asprl("reproduce", "blocks-parameters", "--show").stdout)
    assert len(read_sweep(Path("copy.toml")).runs) == 2 * 36 + 1


def test_a_quick_study_says_so_and_sets_the_figures_side_by_side():
    printed = asprl("reproduce", "blocks-5", "--quick").stdout
    assert "quick run" in printed
    ours, defaults = map(float, re.search(r"NCR +74\.3 +(\S+) +(\S+)", printed).groups())
    assert 65 < ours < 82
    assert defaults > 93


def test_the_measures_on_known_episodes():
    run = learn("run", "blocks:5", episodes=1)
    returns = [[-16, 93, 91, 95], [-16, -16, 92, 94], [95, 90, 90, 92]]
    lines = [f"{s},{e + 1},{r},5,{int(r > 0)},0,0\n" for s, seed in enumerate(returns) for e, r in enumerate(seed)]
    Path("run/episodes.csv").write_text("header\n" + "".join(lines))
    figures = [Results(run).figure(name) for name in ("ncr", "successes", "first_positive", "for_good")]
    assert figures == [65.75, 2, 2, 3]
    mean, low, high = interquartile_mean(np.array([-100.0, 1, 2, 3, 4, 5, 6, 100]))
    assert low < mean == 3.5 < high


def test_a_report_opens_offline_and_users_text_stays_text():
    from playwright.sync_api import sync_playwright

    label = '"</script><b>$x^$"'
    Path("<b>a.lp").write_text(
        f"cState({label},1). cStateCovers({label},()). cActionCovers({label},A) :- admissible(A)."
    )
    learn("runs/odd", "blocks:2", abstraction="<b>a.lp", episodes=20, seeds=3)
    learn("runs/plain", "blocks:2", abstraction="none", episodes=20, seeds=3)
    learn("runs/odd only", "blocks:3", abstraction="<b>a.lp", episodes=5)
    Path("g.toml").write_text("size = 4\n[[phase]]\nepisodes = 10\n[[phase]]\nepisodes = 10\nwalls = 0.2")
    learn("runs/grid", "grid:g.toml", seeds=2)
    asprl("report", "runs", "--out", "out/page.html", "--figures", "pdf")
    assert [path.read_bytes()[:4] for path in Path("out").glob("*-changes.pdf")] == [b"%PDF"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needed("chromium"))
        page, problems = browser.new_page(), []
        page.on(
            "request",
            lambda request: problems.append(request.url) if not request.url.startswith(("file:", "data:")) else None,
        )
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(Path("out/page.html").absolute().as_uri())
        assert label in page.inner_text("body")
        assert page.locator("b, script").count() == 0
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        browser.close()
    assert len(widths) >= 8
    assert all(widths)
    assert problems == []


def test_one_of_the_worst_episodes_can_be_replayed_and_saved_as_a_gif():
    learn("run", "blocks:5", episodes=30, seeds=2)
    name, steps = re.search(r"(\d+:\d+) +\S+ +(\d+)", asprl("evaluate", "run").stdout).groups()
    assert f"{steps}. goal reached" in asprl("evaluate", "run", "--replay", name, "--gif", "e.gif").stdout
    with Image.open("e.gif") as gif:
        assert gif.n_frames == int(steps) + 1
