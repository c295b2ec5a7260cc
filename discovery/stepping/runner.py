"""Steps a world on from any moment that it has been in: by keeping it there, by a copy, or by replay."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from multiprocessing import Value
from typing import Any, NamedTuple, TypeAlias

from asprl.errors import AsprlError
from asprl.records import Episode, Outcome, State
from asprl.simulation import Playable

Trail: TypeAlias = tuple[Any, str, int]
"""The trail before it or None, an action, and the seed of that step."""
MOST_OPEN = 800
"""A call takes no more moves than this, as each needs a world. A server allows 4,096, to all its clients."""
_OVER = State(())


class Abilities(NamedTuple):
    """What a world has been seen to allow."""

    reseeds: bool = False
    """Whether a step can be given any luck. If not, a moment has only the one future that its episode gave it."""
    copies: bool = False
    shows_all: bool = False
    """Whether the facts and the time decide the rest of an episode, so that two ways to the same facts can merge."""


class UnfaithfulCopy(Exception):
    """A copy that passed the first tests has gone another way than the world itself does."""


class Moment(NamedTuple):
    """A point in an episode, with the way back to it."""

    state: State
    """It has no actions if the episode is over."""
    key: int
    """No other moment has it."""
    episode: Episode = Episode(0, 0)
    trail: Trail | None = None
    earned: float = 0.0


class Move(NamedTuple):
    moment: Moment
    action: str
    seed: int


class Runner:
    """Whether it copies or replays changes how many steps a result takes, but never the result."""

    def __init__(self, open_world: Callable[[], Playable], abilities: Abilities) -> None:
        self.abilities = abilities
        self._open = open_world
        self._live: dict[int, Playable] = {}
        """The worlds that the last call left, by the keys of their moments."""
        self._kept: dict[int, Playable] = {}
        """Copies at the moments that will be come back to."""
        self._originals: list[Playable] = []
        self._idle: list[Playable] = []
        """Those of the originals that are at no moment. A copy is never reset."""
        self._keys = count(1)
        self._counter = Value("q", 0, lock=True)
        self._uncounted = 0

    @property
    def steps(self) -> int:
        """How many steps the world has made, in this process and its forks, replays included."""
        return int(self._counter.get_obj().value)

    def give_up_copies(self) -> None:
        self.abilities = self.abilities._replace(copies=False)
        self._originals = []

    def start(self, episodes: Sequence[Episode]) -> list[Moment]:
        self._kept = {}
        self._live = {}
        self._idle = list(self._originals)
        moments = []
        for episode in episodes:
            world = self._idle_world()
            moments.append(Moment(world.reset(episode).state, next(self._keys), episode))
            self._live[moments[-1].key] = world
        return moments

    def keep(self, moments: Iterable[Moment]) -> None:
        """Prepare to come back to some of the moments that the last call led to."""
        for moment in moments:
            if twin := self._twin(self._live[moment.key]):
                self._kept[moment.key] = twin

    def step(self, moves: Sequence[Move]) -> list[tuple[Moment, float]]:
        """Return where each move leads, and its reward."""
        from_moment: dict[int, list[int]] = {}
        for place, move in enumerate(moves):
            from_moment.setdefault(move.moment.key, []).append(place)
        self._live = {key: world for key, world in self._live.items() if key in from_moment}
        busy = set(map(id, self._live.values()))
        self._idle = [world for world in self._originals if id(world) not in busy]
        results: dict[int, tuple[Moment, float]] = {}
        for places in from_moment.values():
            for place, world in zip(places, self._worlds_at(moves[places[0]].moment, len(places)), strict=True):
                moment, action, seed = moves[place]
                outcome = self._stepped(world, action, seed)
                trail = moment.trail, action, seed
                earned = moment.earned + outcome.reward
                following = Moment(_state_of(outcome), next(self._keys), moment.episode, trail, earned)
                results[place] = following, outcome.reward
                self._live[following.key] = world
        self._count()
        return [results[place] for place in range(len(moves))]

    def audit(self, moments: Iterable[Moment]) -> None:
        """Raise `UnfaithfulCopy` unless the world itself comes to these moments too. All else is forgotten."""
        for moment in moments if self.abilities.copies else ():
            self.start([])
            if not self._replay(self._idle_world(), moment):
                raise UnfaithfulCopy
        self._count()

    def _count(self) -> None:
        # A fork may be killed while it holds the lock. Then it is better to miscount than to wait for ever.
        is_locked = self._counter.get_lock().acquire(timeout=1)
        self._counter.get_obj().value += self._uncounted
        self._uncounted = 0
        if is_locked:
            self._counter.get_lock().release()

    def _idle_world(self) -> Playable:
        if self._idle:
            return self._idle.pop()
        self._originals.append(self._open())
        return self._originals[-1]

    def _stepped(self, world: Playable, action: str, seed: int) -> Outcome:
        if self.abilities.reseeds:
            world.reseed(seed)
        self._uncounted += 1
        try:
            return world.step(action)
        except AsprlError:
            if any(world is original for original in self._originals):
                raise
            raise UnfaithfulCopy from None  # If the fault is the world's own, it shows again without copies.

    def _worlds_at(self, moment: Moment, count: int) -> Iterator[Playable]:
        """Yield so many worlds that are at a moment."""
        there = self._live.pop(moment.key, None) or self._kept.pop(moment.key, None) or self._replayed(moment)
        for _ in range(count - 1):
            yield self._twin(there) or self._replayed(moment)
        yield there

    def _twin(self, world: Playable) -> Playable | None:
        return world.copy() if self.abilities.copies else None

    def _replayed(self, moment: Moment) -> Playable:
        world = self._idle_world()
        if self._replay(world, moment):
            return world
        if self.abilities.copies:
            raise UnfaithfulCopy
        raise AsprlError(
            "The world did not repeat an episode. Does it draw chance from anything but its episode's generator, "
            "or carry something over from earlier episodes?",
            "unrepeatable_world",
        )

    def _replay(self, world: Playable, moment: Moment) -> bool:
        """Take a world to a moment, and return whether it got there."""
        steps = []
        trail = moment.trail
        while trail:
            steps.append(trail[1:])
            trail = trail[0]
        state = world.reset(moment.episode).state
        earned = 0.0
        for action, seed in reversed(steps):
            if action not in state.actions:
                return False
            outcome = self._stepped(world, action, seed)
            state = _state_of(outcome)
            earned += outcome.reward
        return state == moment.state and earned == moment.earned


def _state_of(outcome: Outcome) -> State:
    return _OVER if outcome.terminated or outcome.truncated else outcome.state
