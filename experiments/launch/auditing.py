"""Testing that an episode depends only on the world, the seed, its number and the actions.

Resuming, restarting a server and the short cuts on the wire all rest on that. The test is always the same: an episode
that one copy of the world has played must replay alike on another.
"""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from itertools import count
from time import monotonic
from typing import TypeVar

from asprl.agent.loop import Step
from asprl.environment.identity import Identity
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.transcripts import Transcript
from asprl.records import Episode

T = TypeVar("T")

_RUNS_CODE = ("python", "object", "gymnasium")
"""asprl plays the other kinds of world itself, from files that their fingerprints cover in full."""
_PROBE_STEPS, _PROBE_EPISODE_STEPS, _PROBE_EPISODES = 200, 50, 20
_PROBE_SECONDS = 0.5
"""The probe of a slow simulator ends after this long, with fewer steps."""
_AGEING_SECONDS, _THOROUGH_AGEING_SECONDS = 0.05, 1.0
_LONGEST_TRANSCRIPT = 500
_FIRST_EPISODES = 4
"""Training keeps these, in which the learner still tries everything, and then each whose number is a power of two."""
_ANY_CAUSE = (
    "Does it draw chance from anything but its episode's generator, carry something over from earlier episodes, or "
    "read a file that has changed?"
)
_OTHER_PROCESS_CAUSE = (
    "In another process it plays otherwise. Does it walk a set of strings, whose order differs in each process? "
    "Sort that first. Or was it changed after its import?"
)


class Auditor:
    """Keeps transcripts of a world's episodes, and replays them on a spare copy."""

    def __init__(self, services: Services, max_steps: int | None, transcripts: Iterable[Transcript] = ()) -> None:
        self._services = services
        self._max_steps = max_steps
        self._environments = services.environments(max_steps, short_cuts=False)  # They rest on what is tested.
        self.transcripts = list(transcripts)
        self.on_kept: Callable[[], None] = lambda: None

    @property
    def is_needed(self) -> bool:
        return self._services.world.kind in _RUNS_CODE

    def probe(self, seed: int, copies: int = 1, ageing_seconds: float = _AGEING_SECONDS) -> None:
        """Play some episodes at random on so many copies side by side, and refuse a world that does not repeat them."""
        if not self.is_needed:
            return
        played = self._random_episodes(seed, copies)
        self._require(reversed(played))
        if not self._services.world.built_in:
            self._age(seed, ageing_seconds)
            self._require(played)
        self.transcripts += [each for each in played if each not in self.transcripts]

    def departure(self, transcripts: Iterable[Transcript] | None = None) -> str:
        """Replay transcripts, by default all. Say where the first one departs, or return nothing if none does."""
        for transcript in self.transcripts if transcripts is None else transcripts:
            step = transcript.departure(self._environments.replay(transcript.episode, transcript.actions))
            if step is not None:
                where = f"at step {step:,}, {transcript.actions[step - 1]}" if step else "at its start"
                return f"episode {transcript.episode.number:,} of seed {transcript.episode.seed} differs {where}"
        return ""

    def require_alike_after_restart(self) -> None:
        if departure := self.departure():
            raise AsprlError(
                f"The world {self._services.world.short_name} has changed since its server was restarted: {departure}. "
                "Put back the files that it reads as they were, or start a new run. If none has changed, does it walk "
                "a set of strings, whose order differs in each process?",
                "different_world",
            )

    def require_alike_in_this_process(self) -> None:
        if departure := self.departure():
            raise _unrepeatable(self._services.world, departure, _OTHER_PROCESS_CAUSE)

    def watching(
        self, playing: Generator[Episode | str, Step, T], which: Episode, is_last: bool
    ) -> Generator[Episode | str, Step, T]:
        """Return the same episode. If it is one of the few that are audited, it is replayed when it ends."""
        is_kept = which.number <= _FIRST_EPISODES or which.number.bit_count() == 1
        return self._audited(playing, which, is_kept) if self.is_needed and (is_kept or is_last) else playing

    def _audited(
        self, playing: Generator[Episode | str, Step, T], which: Episode, is_kept: bool
    ) -> Generator[Episode | str, Step, T]:
        transcript = Transcript(which)
        move = next(playing)
        while True:
            step = yield move
            if len(transcript.actions) < _LONGEST_TRANSCRIPT:
                transcript.note(move, step[0])
            try:
                move = playing.send(step)
            except StopIteration as end:
                result: T = end.value
                break
        # All copies may change together, as by a counter in their class. An older episode shows that.
        self._require([*self.transcripts[-1:], transcript])
        if is_kept and transcript not in self.transcripts:
            self.transcripts.append(transcript)
            self.on_kept()
        return result

    def _random_episodes(self, seed: int, copies: int) -> list[Transcript]:
        rng = Episode(seed, 0).random(purpose=1)
        episodes = map(partial(Episode, seed), count(1))
        moves: dict[int, Episode | str] = {slot: next(episodes) for slot in range(copies)}
        under_way: dict[int, Transcript] = {}
        played: list[Transcript] = []
        deadline = None
        for _ in range(_PROBE_STEPS // copies):
            for slot, outcome in zip(list(moves), self._environments.play(moves), strict=True):
                move = moves[slot]
                if isinstance(move, Episode):
                    under_way[slot] = Transcript(move)
                    played.append(under_way[slot])
                under_way[slot].note(move, outcome)
                is_over = outcome.terminated or outcome.truncated
                is_long = len(under_way[slot].actions) == _PROBE_EPISODE_STEPS
                moves[slot] = next(episodes) if is_over or is_long else rng.choice(outcome.state.actions)
            deadline = deadline or monotonic() + _PROBE_SECONDS  # The first step includes the world's start-up.
            if len(played) > _PROBE_EPISODES or monotonic() > deadline:
                break
        return played

    def _age(self, seed: int, seconds: float) -> None:
        """Start many episodes on the spare copy, which brings out a world that counts them."""
        deadline = monotonic() + seconds
        for number in range(1, self._environments.describe().episodes + 1):
            self._environments.replay(Episode(seed, number), ())
            if monotonic() > deadline:
                break

    def _require(self, transcripts: Iterable[Transcript]) -> None:
        if departure := self.departure(transcripts):
            raise _unrepeatable(self._services.world, departure, self._cause())

    def _cause(self) -> str:
        if self._services.wiring.environment_at:
            return _ANY_CAUSE
        from asprl.environment.causes import likely_cause

        return likely_cause(partial(self._services.open, self._max_steps)) or _ANY_CAUSE


def require_repeatable(services: Services, max_steps: int | None = None, seed: int = 0) -> None:
    """Refuse the world of `services` unless a quick probe finds that it repeats its episodes."""
    Auditor(services, max_steps).probe(seed)


def audit_thoroughly(services: Services) -> int:
    """As `require_repeatable`, but also side by side, after many episodes and in another process.

    Return how many episodes were replayed, which is none for a world that asprl plays itself.
    """
    auditor = Auditor(services, None)
    auditor.probe(0, copies=3, ageing_seconds=_THOROUGH_AGEING_SECONDS)
    if services.world.kind == "python":
        with Services(world=services.world, separate=True) as elsewhere:
            Auditor(elsewhere, None, auditor.transcripts).require_alike_in_this_process()
    return len(auditor.transcripts)


def _unrepeatable(world: Identity, departure: str, cause: str) -> AsprlError:
    return AsprlError(
        f"The world {world} does not repeat its episodes: played again with the same actions, {departure}.\n{cause}\n"
        "An episode must depend only on the seed, its number and the actions. "
        "`asprl check none --env ENV` tests that.",
        "unrepeatable_world",
    )
