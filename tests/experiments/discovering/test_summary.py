"""What a discovery says of itself is true, and accounts for all that it was given."""

from pathlib import Path

import pytest
from small_domains import FOUNDRY, PRESENTS, Bids
from support import IN_PROCESS, asprl

from asprl import Outcome, State, World
from asprl.errors import AsprlError
from asprl.experiments.discovering import discover
from asprl.experiments.evaluation import evaluate
from asprl.experiments.runs.folder import Run

SCREEN_LINES = 45


class Corridor(World):
    """Its episodes are long, and need no rule."""

    max_steps = 3000

    def reset(self, episode):
        self.place = 0
        return State(("walking",), ("on",))

    def step(self, action):
        self.place += 1
        arrived = self.place == 1100
        return Outcome(State(("walking",), ("on",)), 10 * arrived, arrived, success=arrived)


class Wager(World):
    """Betting wins 3 in half of the episodes and loses 1 in the others. There is no goal."""

    def reset(self, episode):
        self.rng = episode.random()
        return State(("seated",), ("bet", "leave"))

    def step(self, action):
        result = self.rng.choice(["won", "lost"]) if action == "bet" else "left"
        return Outcome(State((result,)), {"won": 3, "lost": -1, "left": 0}[result], True)


class Surprise(Bids):
    """In new episodes, other actions are on offer."""

    def reset(self, episode):
        state = super().reset(episode)
        return State(state.facts, ("haggle", "stall")) if episode.trial else state

    def step(self, action):
        return super().step(action) if action in ("accept", "reject") else Outcome(self.state())


def problem(init, goal):
    return f"(define (problem p) (:domain small) (:objects g p c) (:init {init}) (:goal {goal}))"


def test_episodes_end_where_evaluate_ends_them():
    held_out = discover(Corridor(), "run", memory=0.001).held_out  # The search is skipped.
    assert (held_out.success_rate, held_out.mean_steps) == (1, 1100)


def test_a_world_without_a_goal_gets_returns_with_a_margin():
    notes = []
    found = discover(Wager(), "run", workers=1, progress=notes.append)
    held_out = found.held_out
    assert abs(held_out.mean_return - 1) < 2 * held_out.margin < 0.5
    assert held_out.mean_return == evaluate("run", Wager(), held_out.episodes, IN_PROCESS).mean_return
    assert "±" in str(found) and any("return" in note for note in notes)
    said = " ".join([str(found), *notes]).lower()
    assert [word for word in ("goal", "solve", "win", "fail", "dead end") if word in said] == []
    assert not Path("run/unsolved.lp").exists()
    assert not any(decision.values for decision in Run("run").policy().policy.rows.values())


def test_steps_left_to_chance_are_counted_and_the_first_is_saved():
    found = discover(Surprise(), "run", workers=1)
    assert (found.held_out.success_rate, found.held_out.fallback_share, found.training.fallback_share) == (1, 0.25, 0)
    assert "25%" in str(found) and "run/unforeseen.lp" in str(found)
    assert "haggle" in asprl("explain", "run/abstraction.lp", "run/unforeseen.lp").stdout


def test_each_problem_of_a_folder_is_accounted_for():
    PRESENTS.write("set", [2, 3] * 5)
    Path("set/done.pddl").write_text(problem("(happy g)", "(happy g)"))
    Path("set/stuck.pddl").write_text(problem("(waits g)", "(happy g)"))
    Path("set/hopeless.pddl").write_text(problem("(waits g) (wrapped p)", "(happy g)"))
    Path("set/typo.pddl").write_text(problem("(wiats g)", "(happy g)"))
    Path("set/huge.pddl").write_text(problem("(waits g) " * 20_000, "(happy g)"))
    notes = []
    found = discover("set", "run", workers=1, progress=notes.append)
    uses = {account.name: account.use for account in found.problems}
    left_out = {name: uses.pop(name) for name in ("done", "stuck", "hopeless", "typo", "huge")}
    assert list(left_out.values()) == ["nothing_to_do", "unsolvable", "unsolvable", "broken", "too_large"]
    assert sorted(uses.values()) == ["kept_aside"] * 2 + ["learnt_from"] * 8
    assert (found.training.success_rate, found.held_out.success_rate, found.failure) == (1, 1, None)
    assert all(word in str(found) for word in [*left_out, "wiats"]) and len(str(found).splitlines()) < SCREEN_LINES
    before_the_search = " ".join(notes[: next(at for at, note in enumerate(notes) if "round" in note)])
    assert "hopeless, which is unsolvable" in before_the_search


def test_an_unsolvable_problem_is_named_even_if_it_is_too_large_to_list():
    FOUNDRY.write("set", [2, 20])
    large = Path("set/p01.pddl")
    large.write_text(large.read_text().replace("(:goal (and", "(:goal (and (made metal0 metal1)"))
    assert [account.use for account in discover("set", "run", workers=1).problems] == ["learnt_from", "unsolvable"]


def test_a_folder_of_unsolvable_problems_is_refused():
    PRESENTS.write("set", [])
    Path("set/hopeless.pddl").write_text(problem("(waits g) (wrapped p)", "(happy g)"))
    with pytest.raises(AsprlError, match="hopeless, which is unsolvable"):
        discover("set", "run")


def test_given_predicates_that_no_rule_uses_are_named():
    Path("hints.lp").write_text("good :- bid(B), price(P), B > P.\nround_bid :- bid(B), B \\ 2 = 0.\n")
    found = discover(Bids(), "run", given="hints.lp", workers=1)
    assert found.unused == ["round_bid/0"] and "no rule uses round_bid/0" in str(found)


@pytest.mark.parametrize("name", ["unsolved.lp", "unforeseen.lp", "abstraction.lp"])
def test_a_file_of_the_user_is_not_overwritten(name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    with pytest.raises(AsprlError, match=f"has a file {name}"):
        discover(Bids(), "out", progress=pytest.fail)
    assert Path("out", name).read_text() == "mine"


def test_a_folder_that_cannot_be_made_is_refused_before_the_search():
    Path("file").touch()
    with pytest.raises(AsprlError, match="file is a file"):
        discover(Bids(), "file/run", progress=pytest.fail)
