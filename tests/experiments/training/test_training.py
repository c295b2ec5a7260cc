"""The train command: the same results however it is run, and nothing lost however it is stopped."""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, asprl, episodes_in, free_endpoint, gone, learn, refusal, rows, start, until

from asprl.errors import AsprlError
from asprl.experiments.runs.folder import Run

LONG = ("blocks:6", "--seeds", 3, "--episodes", 1500)


def same(one, other, *names):
    return all(
        Path(one, name).read_bytes() == Path(other, name).read_bytes()
        for name in names or ("episodes.csv", "values.json")
    )


def test_the_main_job_learns_and_says_what_it_learnt():
    Path("agent.py").write_text("raise SystemExit('the wrong module')")
    Path("random.py").write_text("raise SystemExit('the wrong module')")
    printed = asprl("train", "MiniGrid-DoorKey-8x8-v0", "--episodes", 45).stdout
    [folder] = Path("runs").iterdir()
    assert "100%" in printed
    assert "ahead(thing)" in printed
    assert list(rows(folder)[0])[:5] == ["seed", "episode", "return", "steps", "success"]
    assert json.loads(asprl("evaluate", folder, "--episodes", 10, "--json").stdout)["success_rate"] == 1


@pytest.mark.parametrize(
    "task",
    [
        ("blocks-any:5",),
        ("blocks:4", "--learner", "q-learning"),
        ("MiniGrid-DoorKey-5x5-v0", "--abstraction", "minigrid-rooms", "--max-steps", 30),
        ("grid:slip:5", "--learner", "oasp"),
        ("vacuum", "--abstraction", "none"),
    ],
    ids=lambda task: task[0],
)
def test_a_seed_gives_the_same_rows_however_it_is_run(task):
    seeds = 20 if task == ("blocks-any:5",) else 8
    ways = {"many": ("--seeds", seeds), "alone": ("--seed", 7, "--in-process", "--solver", "clingo")}
    for hash_seed, (name, options) in enumerate(ways.items()):
        asprl(
            "train",
            *task,
            "--episodes",
            8,
            "--out",
            name,
            *options,
            env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
        )
    assert [row for row in rows("many") if row["seed"] == "7"] == rows("alone")
    assert [(int(row["episode"]), int(row["seed"])) for row in rows("many")] == [
        (e, s) for e in range(1, 9) for s in range(seeds)
    ]


@pytest.mark.parametrize(
    ("env", "settings"),
    [
        ("blocks:5", {}),
        ("FrozenLake-v1", {"learner": "lambda-return"}),
        ("grid:slip:5", {}),
        ("Taxi-v4", {}),
        ("grid:slip:5", {"learner": "oasp", "constraints": "c.lp"}),
        ("grid:slip:5", {"learner": "q-learning", "restart_at": (15, 30)}),
    ],
)
def test_resuming_to_more_episodes_equals_one_longer_run(env, settings):
    Path("c.lp").write_text("forbidden :- at(2,2). forbidden(left) :- at(_,1).")
    learn("whole", env, seeds=2, episodes=40, **settings)
    learn("parts", env, resume=True, seeds=2, episodes=15, **settings)
    learn("parts", env, resume=True, episodes=40)
    assert same("whole", "parts", "episodes.csv", "values.json", "policy.lp")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return learn(tmp_path_factory.mktemp("undisturbed"), "blocks:6", seeds=3, episodes=1500).folder


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_keeps_its_episodes_leaves_no_process_and_resumes(number, undisturbed):
    process = start("train", *LONG, "--out", "run")
    finished = until(lambda: (count := episodes_in("run")) > 600 and count)
    children = process.children(recursive=True)
    process.send_signal(number)
    _, messages = process.communicate()
    assert len(children) >= 3
    assert gone(children)
    assert finished <= episodes_in("run") < 4500
    assert number == signal.SIGKILL or (process.returncode == 130 and "--resume" in messages)
    asprl("train", *LONG, "--out", "run", "--resume", "--in-process")
    assert same("run", undisturbed)


def test_a_full_disk_loses_nothing(undisturbed):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_001, 60_001))

    assert "--resume" in refusal("train", *LONG, "--out", "run", "--in-process", preexec_fn=small_disk)
    asprl("train", *LONG, "--out", "run", "--resume", "--in-process")
    assert same("run", undisturbed)


def test_two_runs_cannot_write_one_folder():
    first = start("train", "blocks:6", "--episodes", 10**6, "--out", "run", "--in-process")
    try:
        until(lambda: episodes_in("run") > 0)
        assert "Another run is writing run" in refusal("train", "blocks:6", "--out", "run", "--resume", "--in-process")
    finally:
        first.kill()
        first.communicate()


def test_nothing_is_overwritten():
    learn("run", "blocks:3", episodes=3)
    with pytest.raises(AsprlError, match="already holds a run"):
        learn("run", "blocks:4")
    assert episodes_in("run") == 3
    Path("abstraction.lp").write_text("mine")
    with pytest.raises(AsprlError, match=r"abstraction\.lp, which the run would overwrite"):
        learn(".", "blocks:3")


@pytest.mark.parametrize(
    ("changes", "named"),
    [({"alpha": 0.5}, "--alpha was 0.2"), ({"seeds": 2}, "--seeds was 1"), ({"env": "blocks:4"}, "ENV was blocks:3"),
     ({"abstraction": "none"}, "--abstraction was blocks"), ({"episodes": 2}, "already has 3 episodes")],
)  # fmt: skip
def test_resuming_refuses_changed_settings_by_name(changes, named):
    learn("run", "blocks:3", learner="q-learning", episodes=3)
    with pytest.raises(AsprlError, match=named):
        learn("run", **{"env": "blocks:3"} | changes, resume=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["MiniGrid-DorKey-8x8-v0"], "Did you mean MiniGrid-DoorKey-8x8-v0?"),
        (["Pendulum-v1"], "no discrete actions"),
        (["blocks:3", "--abstraction", "block"], "Did you mean blocks?"),
        (["blocks:3", "--epsilon", "7"], "--epsilon must be from 0 to 1, not 7"),
        (["blocks:3", "--alpha", "0.1"], "q-learning and oasp do"),
        (["blocks:3", "--abstraction", "syntax.lp"], "syntax.lp:2:"),
        (
            ["blocks:3", "--abstraction", "typo.lp"],
            "typo.lp:2: fault: neither the program nor the environment defines onn/2",
        ),
        (["blocks:3", "--abstraction", "unsatisfiable.lp"], "no answer set in this state:\n  on(b0,"),
        (["blocks:3", "--environment-at", free_endpoint(), "--wait", "0.5"], "No answer from"),
        (["blocks:3", "--abstraction-at", "nonsense"], "Cannot connect to nonsense"),
    ],
    ids=range(10),
)
def test_a_mistake_gets_a_short_message_and_leaves_the_folder_free(words, message):
    for name, line in {
        "syntax": "p :- q r.",
        "typo": "p :- onn(_,_).",
        "unsatisfiable": ":- on(_,_).",
    }.items():
        Path(f"{name}.lp").write_text(f"cState(s,1). cStateCovers(s,()). cActionRest(a).\n{line}")
    said = refusal("train", *words, "--out", "run")
    assert message in said
    assert len(said.strip().splitlines()) <= 6
    assert not Run("run").exists()


def test_the_user_is_told_of_ties_once():
    Path("tied.lp").write_text("cState((a;b),1). cStateCovers((a;b),()). cActionRest(r).")
    said = asprl("train", "blocks:4", "--abstraction", "tied.lp", "--seeds", 4, "--episodes", 5).stderr
    assert said.count("several views") == 1


@pytest.mark.parametrize("words", [["--help"], ["query", "blocks"]])
def test_quick_commands_load_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "asprl.cli", *words]
    done = subprocess.run(command, input="on(a,table).", capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "asprl.cli.arguments" in loaded
    assert not loaded & {"minigrid", "gymnasium", "matplotlib", "numpy"}


def test_a_restart_forgets_what_constraints_have_seen():
    Path("map.txt").write_text("...\nS.G")
    settings = {"constraints": "forbidden :- at(1,0).", "learner": "q-learning", "epsilon": 1.0}
    assert learn("kept", "grid:map.txt", episodes=30, **settings).learnt()[0].sighted
    forgotten = learn("run", "grid:map.txt", episodes=31, restart_at=(30,), max_steps=1, **settings)
    assert forgotten.learnt()[0].sighted == {}


@pytest.mark.parametrize(
    ("env", "rule"),
    [("grid:walls", "forbidden(at(1,0))."), ("vacuum", "forbidden(dirty(1))."), ("blocks:3", "forbidden(2)."),
     ("own_worlds:Corridor", "forbidden(at(1))."), ("own_worlds:Pole", "forbidden(angle(1)).")],
)  # fmt: skip
def test_forbidding_what_is_no_action_is_a_fault(env, rule, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    with pytest.raises(AsprlError, match="no action"):
        learn("run", env, constraints=rule)


def test_what_an_undeclared_world_supplies_is_not_taken_for_a_typo(monkeypatch, caplog):
    monkeypatch.syspath_prepend(ROOT / "tests" / "stored" / "worlds")
    program = "cState(s,1). cStateCovers(s,()) :- at(_). cActionRest(any). near :- at(1). "
    learn("run", "hallway:Hallway", abstraction=program + "cActionRest(x) :- near.", episodes=1)
    assert caplog.text == ""
    learn("typo", "hallway:Hallway", abstraction=program + "cActionRest(x) :- nearr.", episodes=1)
    assert "Did you mean near/0?" in caplog.text
