"""Run folders that earlier releases made, and damaged ones."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from support import IN_PROCESS, ROOT, asprl, learn, refusal, rows

from asprl import report
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.experiments.evaluation.stored import stored
from asprl.experiments.reports.measures import Results
from asprl.experiments.runs.folder import Run
from asprl.experiments.runs.policies import encoded

STORED = ROOT / "tests" / "stored"
FORMAT_1 = sorted(STORED.glob("format-1/*/"))
FORMAT_2 = sorted(STORED.glob("format-2/*/"))
"""stored/make.py made these, with the file beside each that says what the release does with it."""
FOUND = ("discovered", "discovered-pddl", "mended")
"""Their abstraction was not given, so their settings alone do not make them again."""


def each_of(folders):
    return pytest.mark.parametrize("folder", folders, ids=lambda path: f"{path.parent.name}-{path.name}")


@pytest.fixture(autouse=True)
def worlds(monkeypatch):
    shutil.copytree(STORED / "worlds", ".", dirs_exist_ok=True)
    monkeypatch.syspath_prepend(STORED / "worlds")


def at_home(folder, name="run"):
    """Return a copy of a stored run, whose world is where its settings say."""
    settings = Path(shutil.copytree(folder, name), "settings.json")
    settings.write_text(settings.read_text().replace('"/worlds/', f'"{Path.cwd()}/'))
    return Run(name)


@each_of(FORMAT_2)
def test_a_run_of_format_2_scores_and_goes_on_as_in_its_release(folder):
    released = json.loads(folder.with_suffix(".json").read_text())
    run = at_home(folder)
    old = run.settings
    scored = evaluate("run", old.env, set=old.set, episodes=10, wiring=IN_PROCESS)
    assert {key: getattr(scored, key) for key in released["scores"]} == pytest.approx(released["scores"])
    learn("run", old.env, resume=True, episodes=old.episodes + 5)
    resumed = rows("run")
    assert resumed[: -5 * old.seeds] == rows(folder)
    assert [",".join(row.values()) for row in resumed[-5 * old.seeds :]] == released["resumed"]


@each_of(FORMAT_2)
def test_all_that_a_run_of_format_2_holds_is_read(folder):
    run = at_home(folder)
    read = {
        "settings.json": msgspec.json.encode(run.record),
        "values.json": msgspec.json.encode(run.checkpoints()),
        "policy.json": encoded(run.policies()),
    }
    for name, data in read.items():
        assert holds(json.loads(data), json.loads(Path("run", name).read_text())), name
    assert Results(run).returns.shape == (run.settings.seeds, run.settings.episodes)
    assert not run.edited_programs()
    evaluations = [(each.title, len(each.problems), each.mean_return) for each in stored(run.folder)]
    assert evaluations == ([("lamps", 20, -4.5)] if "pddl" in folder.name else [])


def holds(read, saved):
    """Return whether all that was saved is there. A later release may add keys."""
    if isinstance(saved, dict):
        return all(key in read and holds(read[key], value) for key, value in saved.items())
    if isinstance(saved, list):
        return len(read) == len(saved) and all(map(holds, read, saved))
    return read == saved


def test_stored_runs_are_reported_with_their_rules_and_evaluations(few_steps):
    """Drawing is slow, so one page stands for all."""
    at_home(STORED / "format-1" / "q-learning", "old")
    at_home(STORED / "format-2" / "discovered-pddl", "found")
    page = report(["old", "found"], "both.html").read_text("utf-8")
    assert all(text in page for text in ("blocks:3", "q-learning", "lamps", "cStateCovers", "Sets of problems"))


@each_of(FORMAT_1)
def test_a_run_of_format_1_opens_and_goes_on_away_from_its_world(folder):
    shutil.copytree(folder, "run")
    old, env = Run("run").settings, Run("run").world.short_name
    assert Results(Run("run")).episodes == old.episodes
    assert evaluate("run", env, episodes=10).success_rate == 1
    learn("run", env, resume=True, episodes=old.episodes + 5)
    assert rows("run")[: -5 * old.seeds] == rows(folder)
    assert Run("run").record.format == 3
    learn("next", env, init_from=str(folder), episodes=1)
    assert rows("next")[0]["success"] == "1"


@each_of(FORMAT_1 + [folder for folder in FORMAT_2 if folder.name not in FOUND])
def test_the_settings_of_a_stored_run_still_give_its_episodes(folder):
    settings = Run(folder).settings.given() | {"env": Run(folder).world.short_name}
    if "constraints" in settings:
        settings["constraints"] = str(folder / "constraints.lp")
    learn("again", **settings)
    assert rows("again") == rows(folder)


def test_a_stored_run_notices_that_its_world_was_edited():
    shutil.copytree(STORED / "format-1" / "asp-world", "run")
    Path("ladder.lp").write_text(Path("ladder.lp").read_text().replace("bonus(10)", "bonus(11)"))
    with pytest.raises(AsprlError, match=r"ladder\.lp has been edited"):
        learn("run", "ladder.lp", resume=True, episodes=30)


def test_a_built_in_world_may_be_rewritten_by_an_upgrade(monkeypatch):
    from asprl.environment.identity import ASP_WORLDS

    learn("run", "vacuum", episodes=3)
    Path("new.lp").write_text(ASP_WORLDS["vacuum"].read_text().replace("arrives", "reaches"))
    monkeypatch.setitem(ASP_WORLDS, "vacuum", Path("new.lp"))
    assert Results(learn("run", "vacuum", resume=True, episodes=5)).episodes == 5


def test_a_newer_format_is_refused():
    learn("run", "blocks:3", episodes=1)
    Path("run/settings.json").write_text('{"format": 4}')
    assert "has format 4" in refusal("evaluate", "run")


def test_an_unfinished_run_has_the_policy_of_its_checkpoint():
    learn("run", "blocks:4", episodes=30)
    whole = evaluate("run", episodes=20)
    Path("run/policy.json").unlink()
    assert evaluate("run", episodes=20) == whole


def test_a_damaged_policy_is_named():
    learn("run", "blocks:3", episodes=5)
    [stored] = json.loads(Path("run/policy.json").read_text())
    stored["rows"][0][2]["probabilities"] = {"fly": 1.0}
    Path("run/policy.json").write_text(json.dumps([stored]))
    with pytest.raises(AsprlError, match=r"policy\.json is damaged"):
        evaluate("run")


@pytest.mark.parametrize("name", ["abstraction.lp", "constraints.lp"])
def test_an_edited_program_is_not_resumed_and_evaluate_says_so(name, caplog):
    learn("run", "blocks:3", constraints="forbidden(move(b0,b1)).", episodes=5)
    with open(f"run/{name}", "a") as file:
        file.write("% A comment is no edit.\n")
    learn("run", "blocks:3", resume=True, episodes=6)
    with open(f"run/{name}", "a") as file:
        file.write("forbidden(move(b0,b2)).\n")
    with pytest.raises(AsprlError, match=f"its {name} has been edited"):
        learn("run", "blocks:3", resume=True, episodes=7)
    evaluate("run", episodes=1)
    assert f"{name} has been edited" in caplog.text


def test_reading_a_folder_imports_no_module_that_this_user_has_not_named():
    Path("trap.py").write_text("open('imported', 'w')")
    learn("run", "blocks:3", episodes=2)
    settings = Path("run/settings.json")
    settings.write_text(settings.read_text().replace("blocks:3", "trap:World"))
    assert "--env trap:World" in refusal("evaluate", "run")
    assert "--env trap:World" in refusal("explain", "blocks", "-", "--run", "run", input="on(a,table).")
    asprl("report", "run")
    assert "--env trap:World" in Path("run/report.html").read_text("utf-8")
    assert not Path("imported").exists()


def test_a_class_that_the_user_has_named_opens_again_but_not_a_namesake_elsewhere(monkeypatch):
    asprl("train", "hallway:Hallway", "--episodes", 20, "--out", "run", "--in-process")
    assert "100%" in asprl("evaluate", "run", "--episodes", 5).stdout
    shutil.copytree("run", "theirs/run")
    Path("theirs/hallway.py").write_text("open('imported', 'w')")
    assert "runs its code" in refusal("evaluate", "run", cwd="theirs")
    assert not Path("theirs/imported").exists()
