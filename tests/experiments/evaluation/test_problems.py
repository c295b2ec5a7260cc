"""Sets of PDDL problems, through the commands."""

import json
import re
import shutil

import psutil
import pytest
from pddl_oracle import Plado
from support import ROOT, asprl

from asprl.environment.identity import PDDL_WORLDS
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.experiments.settings import Settings, Wiring
from asprl.experiments.training import train

CAFE = PDDL_WORLDS / "cafe"
IN_PROCESS = Wiring(in_process=True)
WAITER = """
waits(G,D) :- goal(has(G,D)), not has(G,D).
cState(serve,1).   cStateCovers(serve,serve(G,D,P)) :- serve(G,D,P), waits(G,D).
cState(brew,2).    cStateCovers(brew,brew(D,P))     :- brew(D,P), waits(_,D).
cState(carry,3).   cStateCovers(carry,walk(A,B))    :- walk(A,B), holding(D), waits(G,D), sits(G,B).
cState(fetch,4).   cStateCovers(fetch,walk(A,B))    :- walk(A,B), waits(_,D), makes(B,D).
cState(stroll,5).  cStateCovers(stroll,walk(A,B))   :- walk(A,B).
cActionCovers(go,A) :- cStateChoice(S), cStateCovers(S,A).
"""


@pytest.fixture(scope="module")
def waiter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("waiter")
    (folder / "waiter.lp").write_text(WAITER)
    settings = Settings("cafe/training", str(folder / "waiter.lp"), episodes=2, seeds=2)
    return train(settings, folder / "run", IN_PROCESS).folder


def problem_set(folder, **problems):
    """Each problem is given by its initial facts."""
    shutil.copy(CAFE / "domain.pddl", folder)
    for name, facts in problems.items():
        (folder / f"{name}.pddl").write_text(
            "(define (problem p) (:domain cafe) (:objects ada - guest tea - drink bar seat - place)\n"
            f"(:init {facts}) (:goal (has ada tea)))"
        )
    return folder


GOOD = "(at seat) (hand-free) (makes bar tea) (sits ada seat)"


def test_each_problem_is_tried_for_each_seed_and_its_plan_is_valid(waiter, tmp_path):
    output = asprl("evaluate", waiter, "--env", "cafe/training", "--plans", tmp_path / "plans", "--json")
    result = json.loads(output.stdout)
    names = [f"p{number:02}" for number in range(1, 17)]
    assert [(each["name"], each["seed"]) for each in result["problems"]] == [(n, s) for n in names for s in (0, 1)]
    assert result["success_rate"] == 1
    assert result["mean_return"] == -sum(each["steps"] for each in result["problems"]) / 32
    for name in names:
        plan = (tmp_path / "plans" / f"{name}.plan").read_text()
        validator = Plado(CAFE / "domain.pddl", CAFE / "training" / f"{name}.pddl")
        assert validator.accepts(plan) and not validator.accepts(plan[: plan.rindex("(")])
        assert plan.count("\n") == min(each["steps"] for each in result["problems"] if each["name"] == name)
    alone = evaluate(waiter, "cafe/training", wiring=IN_PROCESS)
    assert [attempt.steps for attempt in alone.problems] == [each["steps"] for each in result["problems"]]


def test_each_failure_is_named_and_stops_no_other_problem(waiter, tmp_path):
    folder = problem_set(
        tmp_path,
        a_broken="(at nowhere)",
        b_circling="(at seat) (hand-free) (sits ada seat)",
        c_done="(has ada tea)",
        d_stuck="(hand-free)",
        e_good=GOOD,
    )
    (folder / "f_bytes.pddl").write_bytes(b"\xff\xfe(")
    result = evaluate(waiter, folder, wiring=IN_PROCESS, plans=folder / "plans")
    first = [attempt for attempt in result.problems if attempt.seed == 0]
    assert [attempt.ending for attempt in first] == ["error", "circling", "solved", "dead end", "solved", "error"]
    assert [attempt.total for attempt in first] == [-1000, -1000, 0, -1000, -4, -1000]
    assert 200 < first[1].steps < 220
    assert result.success_rate == 2 / 6
    assert sorted(path.name for path in (folder / "plans").iterdir()) == ["c_done.plan", "e_good.plan"]
    assert "a_broken.pddl:2: unknown object nowhere" in str(result)
    assert "b_circling.pddl --replay 0:1" in str(result)
    with pytest.raises(AsprlError, match=r"a_broken\.pddl:2|f_bytes\.pddl:1"):
        train(Settings(str(folder)), tmp_path / "run", IN_PROCESS)


def test_a_worker_that_hangs_in_a_step_is_replaced(tmp_path):
    (tmp_path / "domain.pddl").write_text(
        """(define (domain slow) (:predicates (done))
        (:action go :precondition (forall (?a ?b ?c ?d ?e ?f) (= ?f ?f)) :effect (done)))"""
    )
    for name, count in (("a", 200), ("b", 1)):
        objects = " ".join(f"o{number}" for number in range(count))
        text = f"(define (problem p) (:domain slow) (:objects {objects}) (:goal (done)))"
        (tmp_path / f"{name}.pddl").write_text(text)
    run = train(Settings(str(tmp_path / "b.pddl"), episodes=1), tmp_path / "run", IN_PROCESS).folder
    result = evaluate(run, tmp_path, wiring=Wiring(workers=1), seconds=1.5)
    assert [attempt.ending for attempt in result.problems] == ["time limit", "solved"]


def test_a_worker_that_is_killed_loses_one_attempt(waiter, tmp_path):
    shutil.copy(CAFE / "testing" / "guests-400.pddl", tmp_path / "b.pddl")

    def kill_worker(done, total, note):
        for child in psutil.Process().children() if done == 2 else ():
            if "asprl.experiments.evaluation.worker_process" in child.cmdline():
                child.kill()

    result = evaluate(waiter, problem_set(tmp_path, a=GOOD), wiring=Wiring(workers=1), progress=kill_worker)
    assert [attempt.ending for attempt in result.problems] == ["solved", "solved", "error", "solved"]


def test_one_problem_with_chance_is_tried_many_times_and_the_exact_optimum_is_known(tmp_path):
    program = tmp_path / "dishes.lp"
    program.write_text(
        """cState(any,1). cStateCovers(any,()).
        cActionCovers(scrub,scrub(D)) :- scrub(D), fragile(D).
        cActionCovers(jet,jet(D)) :- jet(D), not fragile(D).
        cActionCovers(shelve,shelve(D)) :- shelve(D).
        cActionCovers(other,scrub(D)) :- scrub(D), broken(_)."""
    )
    problem = "dishes/training/p03.pddl"
    run = train(Settings(problem, str(program), episodes=5), tmp_path / "run", IN_PROCESS).folder
    result = evaluate(run, wiring=IN_PROCESS)
    # Two scrubs on average for the glass, one jet for the pot, and both are shelved.
    assert result.episodes >= 100
    assert (result.success_rate, result.mean_return) == (1, pytest.approx(-5, abs=2 * result.margin))
    checked = json.loads(asprl("check", program, "--env", problem, "--run", run, "--exact", "--json").stdout)
    assert checked["optimal_return"] == pytest.approx(-5)


def test_plans_are_refused_for_other_worlds(tmp_path):
    run = train(Settings("blocks:2", episodes=1), tmp_path / "run", IN_PROCESS).folder
    with pytest.raises(AsprlError, match="for PDDL"):
        evaluate(run, plans=tmp_path / "plans")


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "pddl.md").read_text("utf-8"), re.DOTALL))
    (tmp_path / "waiter.lp").write_text(blocks["prolog"])
    printed = [asprl(*command.split()[1:], cwd=tmp_path).stdout for command in blocks["sh"].splitlines()]
    assert all(printed) and "Solved 3 of 3" in printed[2]
    monkeypatch.chdir(ROOT)
    exec(blocks["python"], {})
    assert "0.25 ('broken(glass1)', 'clean(glass1)')" in capsys.readouterr().out


def test_plans_replace_only_those_that_asprl_wrote(waiter, tmp_path):
    folder = problem_set(tmp_path, a=GOOD, b=GOOD)
    for _ in range(2):
        evaluate(waiter, folder, wiring=IN_PROCESS, plans="plans")
    (tmp_path / "plans" / "a.plan").unlink()
    (tmp_path / "plans" / "b.plan").write_text("(another planner's)\n")
    with pytest.raises(AsprlError, match=r"b\.plan exists, and asprl did not make it"):
        evaluate(waiter, folder, wiring=IN_PROCESS, plans="plans")
    assert [path.read_text() for path in (tmp_path / "plans").iterdir()] == ["(another planner's)\n"]


def test_the_cheapest_plan_is_written_though_it_is_longer(tmp_path):
    (tmp_path / "domain.pddl").write_text(
        """(define (domain trip) (:requirements :action-costs) (:predicates (home) (midway) (there))
        (:functions (total-cost))
        (:action fly :precondition (home) :effect (and (not (home)) (there) (increase (total-cost) 9)))
        (:action set-out :precondition (home) :effect (and (not (home)) (midway) (increase (total-cost) 2)))
        (:action arrive :precondition (midway) :effect (there)))"""
    )
    (tmp_path / "p.pddl").write_text(
        "(define (problem p) (:domain trip) (:init (home)) (:goal (there)) (:metric minimize (total-cost)))"
    )
    anything = "cState(s,1). cStateCovers(s,()). cActionRest(any)."
    result = evaluate(anything, tmp_path / "p.pddl", 12, IN_PROCESS, plans="plans")
    assert {(attempt.steps, attempt.cost) for attempt in result.problems} == {(1, 9), (2, 2)}
    assert (tmp_path / "plans" / "p.plan").read_text() == "(set-out)\n(arrive)\n"
    assert result.control.success_rate == 1


def test_a_time_out_neither_flatters_nor_drowns_the_mean(waiter):
    result = evaluate(waiter, "cafe/testing/guests-400.pddl", wiring=IN_PROCESS, seconds=0.001)
    assert [attempt.ending for attempt in result.problems] == ["time limit"] * 2
    assert (result.unfinished, result.mean_return) == (2, -1000)
    assert "Mean return" not in str(result)
