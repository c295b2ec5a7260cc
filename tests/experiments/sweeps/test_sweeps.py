import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import ROOT, asprl, free_endpoint, gone, learn, refusal, rows, start, until

from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import Settings
from asprl.experiments.sweeps import bundles
from asprl.experiments.sweeps.bundles import Bundle
from asprl.experiments.sweeps.sweep_file import STUDIES, read_sweep
from asprl.experiments.sweeps.sweeping import sweep

GRID = 'env = "blocks:3"\nlearner = "q-learning"\nalpha = [0.1, 0.5]\nepsilon = [0.1, 0.2]\nseeds = 3\nepisodes = 30\n'


def results(folder):
    return {path.parent.name: rows(path.parent) for path in Path(folder).glob("*/episodes.csv")}


def test_a_sweep_equals_single_runs_and_skips_what_is_done(few_steps, blank_plots):
    Path("s.toml").write_text(GRID)
    assert "4 run, 0 already there" in str(sweep("s.toml"))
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


@pytest.fixture
def cluster():
    """A Dask scheduler that cannot import asprl, and two workers."""
    address, quiet = free_endpoint(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": "elsewhere"}
    Path("elsewhere").mkdir()
    without_asprl = "import sys; sys.modules['asprl'] = None; from distributed.cli.dask_scheduler import main; main()"
    scheduler = ["-c", without_asprl, "--host", address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
    worker += ["--no-nanny", "--no-dashboard"]
    processes = [psutil.Popen([sys.executable, *words], **quiet) for words in (scheduler, worker, worker)]
    yield address, *processes
    for process in processes:
        if process.poll() is None:
            process.kill()
        process.wait()


def test_dask_gives_the_same_rows_without_a_shared_disk_and_with_a_worker_killed(cluster, few_steps, blank_plots):
    address, _, worker, _ = cluster
    Path("mine").mkdir()
    Path("mine/part.lp").write_text("cActionCovers(A,A) :- admissible(A).")
    Path("mine/a.lp").write_text('#include "part.lp". cState(s(X),1) :- at(X,_). cStateCovers(s(X),()) :- at(X,_).')
    Path("mine/map.txt").write_text("...G\nS...")
    Path("mine/s.toml").write_text('env = "grid:map.txt"\nabstraction = "a.lp"\nepisodes = 200\nseed = [0, 1, 2, 3]')
    sweep("mine/s.toml", "local")
    command = start("sweep", "mine/s.toml", "--out", "dask", "--scheduler", address)
    training = until(worker.children)
    worker.kill()
    assert gone(training)
    command.communicate()
    assert len(results("local")) == 4
    assert results("dask") == results("local")


def test_a_stopped_sweep_stops_its_runs_and_a_lost_scheduler_is_named(cluster):
    address, scheduler, *workers = cluster
    Path("s.toml").write_text('env = "blocks:5"\nepisodes = 10000000')

    def under_way(earlier=()):
        command = start("sweep", "s.toml", "--scheduler", address)
        return command, until(lambda: [c for worker in workers for c in worker.children() if c not in earlier])

    command, training = under_way()
    command.kill()
    command.communicate()
    assert gone(training)
    command, _ = under_way(training)
    scheduler.terminate()
    assert f"The Dask scheduler at {address} went away" in command.communicate()[1]


def test_parameters_are_axes_and_a_python_worlds_own_files_travel():
    Path("mine").mkdir()
    shutil.copy(ROOT / "tests" / "stored" / "worlds" / "hallway.py", "mine")
    Path("mine/abstracted.py").write_text(
        "from hallway import Hallway\nclass Own(Hallway):\n    abstraction = 'own.lp'"
    )
    Path("mine/own.lp").write_text("cState(own,1). cStateCovers(own,()). cActionCovers(A,A) :- admissible(A).")
    Path("mine/s.toml").write_text('env = "abstracted:Own"\nepisodes = 5\n[set]\nlength = [2, 3]')
    asprl("sweep", "mine/s.toml")
    runs = [Run(path.parent) for path in sorted(Path("runs/s").glob("*/settings.json"))]
    assert [run.settings.set for run in runs] == [{"length": 2}, {"length": 3}]
    assert [list(run.policy().policy.labels) for run in runs] == [["own"]] * 2
    asprl("evaluate", runs[0].folder.absolute(), cwd="mine")


def test_a_run_is_made_again_after_an_upgrade(monkeypatch):
    name = Bundle(Settings("blocks:3"), {}).name()
    monkeypatch.setattr(bundles, "version", lambda package: "99")
    monkeypatch.setattr(bundles, "_release", bundles._release.__wrapped__)
    assert Bundle(Settings("blocks:3"), {}).name() != name


def test_the_studies_are_listed_and_are_ordinary_sweep_files():
    assert (
        len(re.findall("Thesis|paper", asprl("reproduce").stdout))
        == 8
        == len(list(map(read_sweep, STUDIES.glob("*.toml"))))
    )
    Path("copy.toml").write_text(asprl("reproduce", "blocks-parameters", "--show").stdout)
    assert len(read_sweep(Path("copy.toml")).runs) == 2 * 36 + 1
