"""The last evaluation on each set of problems, kept in the run folder, since it may take too long to repeat."""

from contextlib import suppress
from hashlib import sha256

import msgspec

from asprl.experiments.evaluation.problems import Attempt
from asprl.experiments.runs.folder import ABSTRACTION, CONSTRAINTS, POLICY, VALUES, Run, slug
from asprl.files import read_text, write_atomically

_FOLDER = "evaluations"


class _Stored(msgspec.Struct):
    title: str
    policy: str
    """A digest of the files that the policy is read from."""
    problems: list[Attempt]


def store(run: Run, title: str, attempts: list[Attempt]) -> None:
    with suppress(OSError):  # Someone else's folder can still be evaluated.
        (run.folder / _FOLDER).mkdir(exist_ok=True)
        data = msgspec.json.encode(_Stored(title, _digest(run), attempts))
        write_atomically(run.folder / _FOLDER / f"{slug(title)}.json", data)


def stored(run: Run) -> dict[str, list[Attempt]]:
    """Return those of the run's present policy, by the titles of their sets."""
    found = {}
    for path in sorted((run.folder / _FOLDER).glob("*.json")):
        with suppress(msgspec.DecodeError):
            each = msgspec.json.decode(read_text(path), type=_Stored)
            if each.policy == _digest(run):
                found[each.title] = each.problems
    return found


def _digest(run: Run) -> str:
    paths = (run.folder / name for name in (ABSTRACTION, CONSTRAINTS, POLICY, VALUES))
    return sha256(b"".join(path.read_bytes() for path in paths if path.exists())).hexdigest()[:16]
