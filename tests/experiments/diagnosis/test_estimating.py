"""Verdicts on worlds that hide their model, where the truth is known by arithmetic."""

import pytest

from asprl import ExactWorld, Outcome, State, World
from asprl.experiments.checking import check
from asprl.experiments.diagnosis import verdict

BLIND = "cState(s,1). cStateCovers(s,()). cActionCovers(A,A) :- admissible(A)."
BY_SIGN = "cState(S,1) :- sign(S). cStateCovers(S,()) :- sign(S). cActionCovers(A,A) :- admissible(A)."
OVER = State(("over",))


@pytest.fixture(autouse=True)
def _small_budget(monkeypatch):
    monkeypatch.setattr(verdict, "_ESTIMATING_WORK", 8000)
    monkeypatch.setattr(verdict, "_LEARNING_WORK", 300)


class Ice(World):
    """Crossing pays 10, unless the sign says that the ice is thin."""

    def reset(self, episode):
        self.is_thin = episode.random().random() < 0.05
        return State((f"sign({'thin' if self.is_thin else 'thick'})",), ("cross", "stay"))

    def step(self, action):
        return Outcome(OVER, 0 if action == "stay" else -150 if self.is_thin else 10, terminated=True)


class Guess(World):
    """Nothing shows which hand holds the coin. The sign, one of `signs`, is only a distraction."""

    def __init__(self, signs):
        self.signs = signs

    def reset(self, episode):
        rng = episode.random()
        self.hand = rng.choice(["left", "right"])
        return State((f"sign({rng.randrange(self.signs)})",), ("left", "right"))

    def step(self, action):
        return Outcome(OVER, 20 + (action == self.hand), terminated=True)


class Fork(World):
    """The sign that says which way to go stands one step before the fork."""

    def reset(self, episode):
        self.way = episode.random().choice(["left", "right"])
        return State((f"sign({self.way})",), ("on",))

    def step(self, action):
        if action == "on":
            return Outcome(State(("sign(none)",), ("left", "right")))
        return Outcome(OVER, float(action == self.way), terminated=True)


class Stairs(World):
    """Only the step limit ends it, so its last state is never acted in."""

    max_steps = 8

    def reset(self, episode):
        self.height = 0
        return State(("sign(0)",), ("hop", "walk"))

    def step(self, action):
        self.height += 1
        return Outcome(
            State((f"sign({self.height})",), ("hop", "walk")), 2 * (self.height % 2) if action == "hop" else 1
        )


class Doors(ExactWorld):
    """Each episode has one start, but not the same one."""

    def starts(self, episode):
        return [(1, State((f"sign({episode.random().choice(['left', 'right'])})",), ("left", "right")))]

    def outcomes(self, state, action):
        return [(1, Outcome(OVER, 10 * (f"sign({action})" in state.facts), terminated=True))]


class SecretDoors(ExactWorld):
    """Its model holds for one episode alone."""

    def starts(self, episode):
        self.open = episode.random().choice(["left", "right"])
        return [(1, State(("sign(none)",), ("left", "right")))]

    def outcomes(self, state, action):
        return [(1, Outcome(OVER, 10 * (action == self.open), terminated=True))]


def test_a_rare_start_counts():
    checked = check(BLIND, Ice(), states=10)
    assert checked.verdict == "too_coarse"
    assert checked.optimal_return == pytest.approx(9.5, abs=2 * checked.return_margins[0])
    assert checked.best_return == pytest.approx(2, abs=2 * checked.return_margins[1])
    assert check(BY_SIGN, Ice(), states=10).verdict == "good_enough"


def test_luck_that_no_policy_could_know_of_is_no_loss():
    checked = check(BLIND, Guess(1), states=10)
    assert checked.verdict == "good_enough"
    assert checked.optimal_return == pytest.approx(20.5, abs=0.05)
    assert checked.contrast is None


@pytest.mark.parametrize("signs", [500, 10**9])
def test_luck_is_no_loss_where_states_seldom_recur(signs):
    checked = check(BLIND, Guess(signs), states=10)
    assert checked.verdict != "too_coarse"
    assert "too coarse" not in str(checked)


def test_what_only_a_memory_could_tell_is_not_written_off_as_luck():
    checked = check(BY_SIGN, Fork(), states=10)
    assert checked.verdict == "undecided"
    assert "depends on more than the state" in checked.reason
    remembering = """cRemember(S) :- sign(S). cState(S,1) :- remembered(S). cStateCovers(S,()) :- remembered(S).
        cState(start,2). cStateCovers(start,()). cActionCovers(A,A) :- admissible(A)."""
    checked = check(remembering, Fork(), states=10)
    assert (checked.verdict, checked.best_return) == ("good_enough", pytest.approx(1))


def test_a_state_at_the_step_limit_needs_no_tries():
    assert check(BY_SIGN, Stairs(), states=10).verdict == "good_enough"
    checked = check(BLIND, Stairs(), states=10)
    assert (checked.verdict, checked.optimal_return, checked.best_return) == ("too_coarse", 12, pytest.approx(8))


def test_starts_come_from_many_episodes():
    checked = check(BLIND, Doors(), exact=True, states=10)
    assert checked.verdict == "too_coarse"
    assert not any(checked.properties.values())
    assert "exact" not in checked.method


def test_a_model_that_differs_between_episodes_is_not_believed():
    assert check(BLIND, SecretDoors(), states=10).optimal_return == pytest.approx(5, abs=0.5)
