"""A first look at a world: some random steps, and tests of the short cuts that would save steps later."""

from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from asprl.discovery.stepping.runner import Abilities
from asprl.discovery.worlds.arguments import Transition
from asprl.records import Episode, Outcome, State
from asprl.simulation import Playable

_NUMBERS = 48
"""Episodes have numbers up to this, since a world may change with the number, or take its problem from it."""
_LEAST_EPISODES = 24
_TESTED_STEPS = 12
"""A copy is compared with its original for so many steps, and the next is made then."""
_WALKERS = 6
_LEAST_MEETINGS = 30


class Probe(NamedTuple):
    abilities: Abilities
    transitions: list[Transition]
    starts: list[State]
    length: float
    """The steps of a random episode, on average."""
    steps: int


def episode_for(seed: int) -> Episode:
    """Return an episode of training, which no evaluation plays."""
    return Episode(seed % 2**31, 1 + seed % _NUMBERS)


def probe(open_world: Callable[[], Playable], steps: int, rng: Random) -> Probe:
    """Take so many random steps, and up to twice as many in tests."""
    prober = _Prober(open_world, rng)
    walks = prober.walks(steps)
    transitions = [transition for walk in walks for transition in walk]
    reseeds = prober.reseeding_repeats(steps // 8)
    copies = (reseeds or not prober.has_generator) and prober.copies_behave(steps // 4)
    shows_all = (reseeds or copies) and prober.facts_show_all(steps)
    abilities = Abilities(reseeds, copies, shows_all)
    return Probe(abilities, transitions, prober.starts(), len(transitions) / len(walks), prober.steps)


class _Prober:
    def __init__(self, open_world: Callable[[], Playable], rng: Random) -> None:
        self._world = open_world()
        self._other = open_world()
        self._rng = rng
        self.steps = 0
        self._world.reset(self._episode())
        self.has_generator = self._world.reseed(0)

    def starts(self) -> list[State]:
        return [self._world.reset(self._episode()).state for _ in range(_LEAST_EPISODES)]

    def walks(self, steps: int) -> list[list[Transition]]:
        return [self._walk(episode, steps // 2) for episode in self._episodes(steps)]

    def _walk(self, episode: Episode, steps: int) -> list[Transition]:
        transitions: list[Transition] = []
        outcome = self._world.reset(episode)
        # In some episodes actions are repeated, which leads further than dithering does.
        persistence = self._rng.choice([0.0, 0.5, 0.9])
        action = ""
        while _goes_on(outcome) and len(transitions) < steps:
            before = outcome.state
            if action not in before.actions or self._rng.random() >= persistence:
                action = self._rng.choice(before.actions)
            outcome = self._world.step(action)
            transitions.append((before, action, outcome.state))
        self.steps += len(transitions)
        return transitions

    def reseeding_repeats(self, steps: int) -> bool:
        """Return whether two worlds side by side stay alike when they get the same seeds."""
        if not self.has_generator:
            return False
        for episode in self._episodes(steps):
            self._other.reset(episode)
            if not self._alike(self._other, self._world.reset(episode), steps):
                return False
        return True

    def copies_behave(self, steps: int) -> bool:
        """Return whether copies, and the world that they were made of, go on as one that was never copied."""
        for episode in self._episodes(steps):
            self._other.reset(episode)
            outcome = self._world.reset(episode)
            last = self.steps + steps
            while _goes_on(outcome) and self.steps < last:
                twin = self._world.copy()
                if twin is None:
                    return False
                following = self._alike(self._other, outcome, self._rng.randint(1, _TESTED_STEPS), twin)
                if following is None:
                    return False
                outcome = following
        return True

    def facts_show_all(self, steps: int) -> bool:
        """Return whether different ways to the same facts, with the same luck, often meet and never part again."""
        meetings = 0
        for episode in self._episodes(steps):
            known: dict[tuple[int, State, str], tuple[int, Outcome]] = {}
            luck = self._rng.getrandbits(60)
            for _ in range(_WALKERS):
                outcome = self._world.reset(episode)
                history = 0
                for time in range(steps // _WALKERS):
                    if not _goes_on(outcome):
                        break
                    state = outcome.state
                    usual = state.actions[hash((luck, time)) % len(state.actions)]
                    action = self._rng.choice(state.actions) if self._rng.random() < 1 / 4 else usual
                    outcome = self._step(self._world, action, luck + time)
                    first_history, first_outcome = known.setdefault((time, state, action), (history, outcome))
                    if first_outcome != outcome:
                        return False
                    meetings += first_history != history
                    history = hash((history, state.actions.index(action)))
        return meetings >= _LEAST_MEETINGS

    def _alike(self, other: Playable, outcome: Outcome, steps: int, *twins: Playable) -> Outcome | None:
        """Take the same steps in the world and the others. Return the last outcome, unless they differ."""
        for _ in range(steps):
            if not _goes_on(outcome):
                break
            action = self._rng.choice(outcome.state.actions)
            seed = self._rng.getrandbits(60)
            try:
                outcome, *others = [self._step(one, action, seed) for one in (self._world, other, *twins)]
            except Exception:  # A copy may be an empty shell. A fault of the world itself will show again.
                return None
            if any(one != outcome for one in others):
                return None
        return outcome

    def _step(self, world: Playable, action: str, seed: int) -> Outcome:
        self.steps += 1
        world.reseed(seed)
        return world.step(action)

    def _episode(self) -> Episode:
        return episode_for(self._rng.getrandbits(60))

    def _episodes(self, steps: int) -> Iterator[Episode]:
        """Yield new episodes until so many more steps have been taken."""
        last = self.steps + steps
        for _ in range(steps):  # An episode may be over at its start.
            if self.steps < last:
                yield self._episode()


def _goes_on(outcome: Outcome) -> bool:
    return bool(outcome.state.actions) and not outcome.truncated
