"""Commands that a summary suggests, written so that they work when pasted."""

from collections.abc import Sequence
from pathlib import Path
from shlex import join

from asprl.environment.identity import Identity
from asprl.environment.problem_sets import Member
from asprl.experiments.evaluation.contenders import Playable
from asprl.experiments.evaluation.results import Evaluation, ProblemsEvaluation
from asprl.experiments.evaluation.scores import rank
from asprl.experiments.launch.programs import TEXT, Source
from asprl.experiments.runs.folder import ABSTRACTION, Run
from asprl.parameters import assignments


def command(*words: object) -> str:
    return join(["asprl", *map(str, words)])


def set_words(world: Identity) -> list[str]:
    """Return the options that give a world its parameters."""
    return [word for given in assignments(world.parameters) for word in ("--set", given)]


def hints_for(policy: Playable, result: Evaluation, members: Sequence[Member], world: Identity) -> dict[str, str]:
    """Return commands to go on with, by what they are for. None can name a function, a program's text or an object."""
    if not isinstance(policy, Run | Source) or result.name == TEXT:
        return {}
    hints = {}
    if result.fallback_file:
        program = policy.folder / ABSTRACTION if isinstance(policy, Run) else policy.name
        hints["To see why no rule decided there"] = command("explain", program, result.fallback_file)
    if isinstance(result, ProblemsEvaluation) and world.kind != "object":
        played = [attempt for attempt in result.problems if attempt.steps and attempt.is_finished]
        failures = [attempt for attempt in played if result.has_goal and not attempt.success]
        if failures or (played and not result.is_planning):
            shown = failures[0] if failures else min(played, key=rank)
            member = next(member for member in members if member.name == shown.name)
            replay = command(
                "evaluate", result.name, *_alone(member, world), "--replay", f"{shown.seed}:{shown.episode}"
            )
            hints["To see a failure" if failures else "To see the worst episode"] = replay
    return hints


def _alone(member: Member, whole: Identity) -> list[str]:
    """Return the options that name one problem of a set."""
    if member.world.source == whole.source:
        return [*set_words(member.world), "--env", whole.relative().name]
    file = Path(member.world.source).name
    if whole.built_in:
        return ["--env", whole.name if whole.name.endswith(file) else f"{whole.name}/{file}"]
    return [*set_words(whole), "--env", member.world.relative().name]
