import json
import signal
from pathlib import Path

import pytest
from small_domains import RING
from support import IN_PROCESS, ROOT, learn, start

from asprl import Outcome, State, World
from asprl.discovery.budget import Stopped
from asprl.experiments.checking import check
from asprl.experiments.discovering import discover
from asprl.experiments.evaluation import evaluate
from asprl.experiments.mending.mender import Mender

POST, COARSE = (ROOT / "tests" / "stored" / "worlds" / name for name in ("post.lp", "post-coarse.lp"))
BLIND = "cState(all,1). cStateCovers(all,()). cActionCovers(any,A) :- admissible(A)."


class Cue(World):
    """Only the first state shows which way to go."""

    def reset(self, episode):
        self.side = episode.random().choice(["left", "right"])
        return State((f"cue({self.side})",), ("wait",))

    def step(self, action):
        if action == "wait":
            return Outcome(State(("fork",), ("go(left)", "go(right)")))
        won = action == f"go({self.side})"
        return Outcome(State(("over",)), float(won), True, success=won)


def mend(env, abstraction, **options):
    return discover(env, "run", start_from=abstraction, workers=1, **options)


def test_a_coarse_abstraction_is_mended_keeps_its_labels_and_carries_over():
    mended = mend(POST, COARSE)
    assert COARSE.read_text() in Path("run/abstraction.lp").read_text()
    checked = check("run/abstraction.lp", run="run", exact=True)
    assert mended.return_before < 0.8 * checked.optimal_return
    assert checked.learnt_return > 0.99 * checked.optimal_return
    assert {loss.label for loss in checked.losses} == {"full", "empty"}
    assert evaluate("run", set={"letters": 12, "towns": 6}, episodes=5).success_rate == 1
    learn("next", str(POST), init_from="run", episodes=2)


def test_states_without_a_label_or_an_action_get_them():
    partial = "cState(here,1). cStateCovers(here,()) :- at(R), dirty(R). cActionCovers(suck,suck) :- at(1)."
    mended = mend("vacuum", partial, set={"rooms": 3})
    assert mended.return_after > 0.98 * mended.optimal_return
    assert not check("run/abstraction.lp", run="run").has_faults()


def test_only_the_rules_that_the_program_lacks_are_added_and_its_names_are_left_alone():
    program = """
        cState(here,1). cStateCovers(here,()) :- at(R), dirty(R). cState(away,2). cStateCovers(away,()).
        step(left;right;suck).  leads(suck,1,1).
        cActionCovers(A,A) :- step(A), admissible(A), not leads(A,2,_)."""
    mended = mend("vacuum", program, set={"rooms": 4})
    assert [addition.rule for addition in mended.additions if "suck" in addition.rule] == []
    assert mended.return_after > 0.98 * mended.optimal_return > mended.return_before
    assert evaluate("run", set={"rooms": 12}, episodes=10, wiring=IN_PROCESS).success_rate == 1


def test_a_program_that_knows_nothing_comes_to_solve_large_problems_and_no_optimum_is_claimed():
    RING.write("small", [5, 8] * 3)
    enough = RING.write("large", [60] * 2)
    mended = mend("small", BLIND)
    assert mended.optimal_return is None and "The optimum is not known" in str(mended)
    assert mended.return_after > mended.return_before and "±" in str(mended)
    problems = evaluate("run", "large", wiring=IN_PROCESS).problems
    assert [one.name for one in problems if one.success and one.steps <= enough[one.name]] == list(enough)


def test_the_programs_helpers_serve_where_the_facts_do_not():
    mended = mend(ROOT / "tests" / "discovery" / "purses.lp", f"{BLIND} rich(P) :- holds(P,A), holds(P,B), A != B.")
    assert ["rich(" in addition.rule for addition in mended.additions] == [True]
    assert evaluate("run", set={"n": 8}, episodes=10, wiring=IN_PROCESS).success_rate == 1


def test_a_line_may_read_the_programs_memory():
    mended = mend(Cue(), f"{BLIND} cRemember(saw(Side)) :- cue(Side).")
    assert ["remembered" in addition.rule for addition in mended.additions] == [True]
    assert evaluate("run", Cue(), 20).success_rate == 1


@pytest.mark.parametrize(("limit", "ending"), [({"seconds": 0.001}, "time"), ({"memory": 0.001}, "memory")])
def test_a_limit_leaves_the_program_as_it_was(limit, ending):
    mended = mend(POST, COARSE, **{"seconds": 30} | limit)
    assert (mended.ending, mended.additions, mended.optimal_return) == (ending, [], None)
    assert "so this is the best so far" in str(mended)
    assert Path("run/abstraction.lp").read_text().strip() == COARSE.read_text().strip()


def test_a_list_that_solves_all_is_kept_when_there_is_no_time_to_try_it(monkeypatch):
    def stopped(*_):
        raise Stopped("time")

    monkeypatch.setattr(Mender, "_try_list", stopped)
    mended = mend("vacuum", BLIND, set={"rooms": 3})
    assert mended.ending == "time" and mended.additions
    assert evaluate("run", set={"rooms": 12}, episodes=10, wiring=IN_PROCESS).success_rate == 1


def test_ctrl_c_in_the_search_still_leaves_a_run():
    command = start("discover", POST, "--from", COARSE, "--out", "run", "--json")
    next(line for line in command.stderr if "round 2" in line)
    command.send_signal(signal.SIGINT)
    mended = json.loads(command.communicate()[0])
    assert (command.returncode, mended["ending"]) == (130, "interrupt")
    assert evaluate("run", episodes=1, wiring=IN_PROCESS).mean_steps > 0
