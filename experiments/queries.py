"""States of a world, and views of given states: the Python forms of `asprl state` and `asprl query`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.experiments.launch.programs import read_abstraction
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.launch.services import Services
from asprl.experiments.settings import DEFAULT_WIRING, Wiring
from asprl.files import read_text
from asprl.memory import Memory
from asprl.protocols import Abstractor
from asprl.records import Episode, Parameters, State, View
from asprl.states import canonical, tidy

_BATCH = 100
_NOT_WORTH_REPEATING = ("unavailable", "solver_disagreement", "time_limit", "memory_limit")


class _BatchLine(msgspec.Struct):
    state: tuple[str, ...]
    actions: tuple[str, ...]


def state(
    env: object,
    seed: int = 0,
    episode: int = 1,
    after: Iterable[str] = (),
    *,
    set: Parameters | None = None,
    abstraction: str | Path | None = None,
) -> State:
    """Return the state that an episode starts in, or that it is in after some actions.

    With an abstraction, the state also holds what that remembers by then.
    """
    with Services(world=named_world(env, set)) as services:
        session, memory = Session(services.open()), Memory()
        abstractor = services.abstractor(read_abstraction(abstraction).text) if abstraction else None
        outcome = session.reset(Episode(int(seed), int(episode)))
        for action in canonical(after):
            before, outcome = memory.recall(outcome.state), session.step(action)
            if abstractor:
                memory.update(abstractor.abstract([before])[0], action)
    return memory.recall(outcome.state)


def views(abstraction: str | Path, states: Sequence[State], wiring: Wiring = DEFAULT_WIRING) -> list[View]:
    text, states = read_abstraction(abstraction).text, list(map(tidy, states))
    with Services(wiring) as services:
        if text is None or services.remote_solver:
            return services.abstractor(text).abstract(states)
    from asprl.abstraction_service.solver import shared_solver
    from asprl.abstraction_service.views import LocalAbstractor

    return LocalAbstractor(text, shared_solver(wiring.solver, guarded=not wiring.in_process)).abstract(states)


def batch_views(abstraction: str, path: str, wiring: Wiring) -> Iterator[View]:
    """Yield the view of each line of a JSON Lines file, up to the first bad line."""
    with Services(wiring) as services:
        abstractor = services.abstractor(read_abstraction(abstraction).text)
        lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
        for start in range(0, len(lines), _BATCH):
            batch = lines[start : start + _BATCH]
            try:
                found = abstractor.abstract([_state(line) for _, line in batch])
            except AsprlError as error:
                if error.code in _NOT_WORTH_REPEATING:
                    raise
                yield from (_alone(abstractor, f"{path}:{number}", line) for number, line in batch)
            else:
                yield from found


def _alone(abstractor: Abstractor, where: str, line: str) -> View:
    try:
        return abstractor.abstract([_state(line)])[0]
    except AsprlError as error:
        raise error.reworded(f"{where}: {error}") from None


def _state(text: str) -> State:
    try:
        line = msgspec.json.decode(text, type=_BatchLine)
    except (msgspec.DecodeError, RecursionError) as error:
        raise AsprlError(f'{error}. A line looks like {{"state": ["on(a,b)"], "actions": ["move(a,table)"]}}') from None
    return State(line.state, line.actions)
