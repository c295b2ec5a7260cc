"""An episode of a deterministic world as a graph of concrete states, in which detours can be told from progress."""

from collections.abc import Callable, Iterator, Sequence
from math import inf

from asprl.agent.learners.lambda_return import LAMBDA
from asprl.agent.observation import Observation, Transition
from asprl.records import State

MOST_PASSES = 10
"""Three nearly always do. The limit keeps the cost linear, and ends the growth of a loop that pays."""


class EpisodeGraph:
    def __init__(self, path: Sequence[Transition], gamma: float, value: Callable[[Observation | None], float]) -> None:
        """`value` estimates what follows an observation."""
        self._path = path
        self._gamma = gamma
        # Each distinct step once. In this order, one pass gives every state a return.
        self._steps = list({(t.seen.state, t.abstract, t.concrete): t for t in reversed(path)}.values())
        self._estimates = [value(step.successor) for step in self._steps]
        self._returns: dict[State, tuple[float, float]] = {}
        """The plain return and the λ-return of the best known way on from each state."""
        end = path[-1].successor
        if end:
            self._returns[end.state] = (value(end), value(end))
        self._best: dict[State, Transition] = {}
        for _ in range(MOST_PASSES):
            if not self._improve():
                break

    def _backups(self) -> Iterator[tuple[Transition, float, float]]:
        for step, estimate in zip(self._steps, self._estimates, strict=True):
            plain, mixed = self._returns[step.successor.state] if step.successor else (0.0, 0.0)
            mixed = LAMBDA * mixed + (1 - LAMBDA) * estimate
            discount = step.discount(self._gamma)
            yield step, step.reward + discount * plain, step.reward + discount * mixed

    def _improve(self) -> bool:
        improved = False
        for step, plain, mixed in self._backups():
            if plain > self._returns.get(step.seen.state, (-inf,))[0]:
                self._returns[step.seen.state] = (plain, mixed)
                self._best[step.seen.state] = step
                improved = True
        return improved

    def targets(self) -> Iterator[tuple[Transition, float, bool]]:
        """Yield each distinct step, its λ-return along the best way on, and whether it was beaten.

        A step that another beat in the same state is worth no more than circling for ever. That is what a policy
        without memory risks by it, and it stands out from the noise far better than the few steps that it lost.
        """
        ongoing = [step for step in self._path if step.successor]
        time = sum([step.duration for step in ongoing]) or 1
        circling = sum([step.reward for step in ongoing]) / time / (1 - self._gamma)
        for step, plain, mixed in self._backups():
            beaten = plain < self._returns[step.seen.state][0]
            yield step, min(mixed, circling) if beaten else mixed, beaten

    def best_path(self) -> Iterator[Transition]:
        """Yield the steps of the best way from the start, until it ends or comes round."""
        left = dict(self._best)
        seen: Observation | None = self._path[0].seen
        while seen and seen.state in left:
            step = left.pop(seen.state)
            yield step
            seen = step.successor
