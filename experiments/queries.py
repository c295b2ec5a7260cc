"""Views of given states, from a service or from this process: the Python form of `asprl query`."""

from collections.abc import Iterator, Sequence

import msgspec

from asprl.abstraction_service import library
from asprl.agent.observer import NoAbstraction
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.experiments.settings import Wiring
from asprl.files import read_text
from asprl.protocols import Abstractor
from asprl.records import State, View

_BATCH = 100


class _Line(msgspec.Struct):
    state: tuple[str, ...]
    actions: tuple[str, ...]


def views(abstraction: str, states: Sequence[State], wiring: Wiring = Wiring(in_process=True)) -> list[View]:  # noqa: B008
    with Services(wiring) as services:
        return abstractor_for(abstraction, services).abstract(states)


def batch_views(abstraction: str, path: str, wiring: Wiring) -> Iterator[View]:
    """Yield the view of each line of a JSON Lines file, up to the first bad line."""
    with Services(wiring) as services:
        abstractor = abstractor_for(abstraction, services)
        lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
        for start in range(0, len(lines), _BATCH):
            batch = lines[start : start + _BATCH]
            try:
                found = abstractor.abstract([_state(line) for _, line in batch])
            except AsprlError as error:
                if error.code in ("unavailable", "solver_disagreement"):
                    raise
                yield from (_alone(abstractor, f"{path}:{number}", line) for number, line in batch)
            else:
                yield from found


def abstractor_for(name: str, services: Services) -> Abstractor:
    return NoAbstraction() if name == library.NONE else services.abstractor(library.load(name))


def _alone(abstractor: Abstractor, where: str, line: str) -> View:
    try:
        return abstractor.abstract([_state(line)])[0]
    except AsprlError as error:
        raise AsprlError(f"{where}: {error}", error.code, error.attachment) from None


def _state(text: str) -> State:
    try:
        line = msgspec.json.decode(text, type=_Line)
    except (msgspec.DecodeError, RecursionError) as error:
        raise AsprlError(f'{error}. A line looks like {{"state": ["on(a,b)"], "actions": ["move(a,table)"]}}') from None
    return State(line.state, line.actions)
