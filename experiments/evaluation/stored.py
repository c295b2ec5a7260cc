"""What evaluations leave in a folder: their results, for the report, and the first state that was left to chance."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import msgspec

from asprl.errors import AsprlError
from asprl.experiments.evaluation.attempts import Attempt
from asprl.experiments.evaluation.results import Evaluation, ProblemsEvaluation, figures, problem_figures
from asprl.experiments.runs.folder import ABSTRACTION, CONSTRAINTS, POLICY, VALUES, slug
from asprl.files import read_text, write_output

_FOLDER = "evaluations"
_RESULT_MARK = b'","policy":"'
_STATE_MARK = b"% asprl evaluate left the step in this state to chance.\n"


class PlayedProgram(msgspec.Struct):
    """A program that ran as written, and its world. With these, the report can play it again."""

    name: str
    text: str
    env: str
    set: dict[str, Any]


class _Stored(msgspec.Struct, omit_defaults=True):
    """It has one of `on_world`, `on_set` and `problems`."""

    title: str
    policy: str
    """A digest of the files that the policy is read from."""
    on_world: Evaluation | None = None
    on_set: ProblemsEvaluation | None = None
    problems: list[Attempt] | None = None
    """Format 2 began with only these, of PDDL problems."""
    program: PlayedProgram | None = None

    def evaluation(self) -> Evaluation | None:
        if not self.problems:
            return self.on_world or self.on_set
        known = figures(self.problems) | problem_figures(self.problems)
        # These did not count the steps that were left to chance, so nothing is to be said of their rules.
        return ProblemsEvaluation(
            env=self.title, title=self.title, has_goal=True, has_rules=False, is_planning=True, **known
        )


def store(folder: Path, evaluation: Evaluation, program: PlayedProgram | None = None) -> None:
    """Keep an evaluation in place of the last one of the same world and baselines."""
    kept = _Stored(evaluation.title, _digest(folder), program=program)
    if isinstance(evaluation, ProblemsEvaluation):
        kept.on_set = evaluation
    else:
        kept.on_world = evaluation
    write_output(_path(folder, evaluation, ".json"), msgspec.json.encode(kept), _RESULT_MARK)


def stored(folder: Path) -> list[Evaluation]:
    """Return the evaluations in a folder. Of a run's, return only those of its present policy."""
    return [evaluation for evaluation, _ in stored_with_programs(folder)]


def stored_with_programs(folder: Path) -> list[tuple[Evaluation, PlayedProgram | None]]:
    found = []
    digest = _digest(folder)
    for path in sorted((folder / _FOLDER).glob("*.json")):
        with suppress(msgspec.DecodeError):
            kept = msgspec.json.decode(read_text(path), type=_Stored)
            evaluation = kept.evaluation()
            if evaluation and kept.policy == digest:
                found.append((evaluation, kept.program))
    return found


def save_state(folder: Path | None, evaluation: Evaluation, text: str) -> Path:
    """Save a state file beside the evaluation, or else in a temporary folder."""
    data = _STATE_MARK + text.encode()
    if folder:
        with suppress(OSError, AsprlError):
            path = _path(folder, evaluation, "-fallback.lp")
            write_output(path, data, _STATE_MARK)
            return path
    path = Path(mkdtemp(prefix="asprl-evaluate-")) / "fallback.lp"
    path.write_bytes(data)
    return path


def _path(folder: Path, evaluation: Evaluation, ending: str) -> Path:
    """A name is cut short, so it ends in a digest of all that it stands for, unless that is just a run's set."""
    is_own = Path(evaluation.name) == folder
    others = [*([] if is_own else [evaluation.name]), *(baseline.name for baseline in evaluation.against)]
    stem = slug(evaluation.title)
    if others or len(stem) < len(evaluation.title):
        stem += "-" + sha256(repr((evaluation.title, others)).encode()).hexdigest()[:8]
    return folder / _FOLDER / f"{stem}{ending}"


def _digest(folder: Path) -> str:
    paths = (folder / name for name in (ABSTRACTION, CONSTRAINTS, POLICY, VALUES))
    return sha256(b"".join(path.read_bytes() for path in paths if path.exists())).hexdigest()[:16]
