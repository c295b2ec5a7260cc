"""From a world's problems and the user's building blocks to what the search takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from statistics import median

from asprl.discovery.budget import Stopped
from asprl.discovery.language.relations import Predicate
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.arguments import roles_of
from asprl.discovery.worlds.effects import Hints, SeenStep, step_of, walk
from asprl.discovery.worlds.given import Deriver, Given, Namer, renamed_apart
from asprl.discovery.worlds.moves import Moves, detours, moves_of, position_of
from asprl.discovery.worlds.numbers import number_blocks
from asprl.discovery.worlds.roles import aims_of, constants_of, destination_blocks
from asprl.discovery.worlds.survey import Sample, Survey, samples_of
from asprl.discovery.worlds.translation import BLOCKED, Translated, Translator, mixed_columns, term_columns
from asprl.protocols import Solver


@dataclass
class Prepared:
    """A world as the search sees it."""

    problems: Sequence[Problem]
    given: list[Given] = field(default_factory=list)
    steps: list[SeenStep] = field(default_factory=list)
    """Steps that show what the actions do. Without any, the search takes random ones."""
    step_rewards: list[float] = field(default_factory=list)
    hints: Hints = field(default_factory=Hints)
    reports_success: bool = True
    host: str = ""
    """The program that the rules will be added to, if there is one."""
    in_regions: bool = False
    """Whether the survey has found the problems too large to list whole."""

    @property
    def texts(self) -> list[str]:
        """The ASP that will stand beside the rules."""
        return [self.host, *[one.text for one in self.given]]


def prepare(problems: Sequence[Problem], given: list[Given], solver: Solver, rng: Random, host: str = "") -> Prepared:
    """Find out what the search needs to know of a world. Nothing that is made for it gets a name that `host` has."""
    given = renamed_apart(given, host)
    if not problems[0].declares_goals:
        return _after_survey(problems, given, solver, rng, host)
    return Prepared(_with_given(problems, given, solver, rng) if given else problems, given, host=host)


def _with_given(problems: Sequence[Problem], given: list[Given], solver: Solver, rng: Random) -> list[Problem]:
    """Return the problems with the derived facts, which is all that a world with declared goals needs."""
    some = problems[:: 1 + len(problems) // TUNING.derived_problems]
    sample = [state for problem in some for state, _, _ in walk(problem, TUNING.derived_steps, rng)]
    translator = Translator(Deriver(given, solver, sample))
    listings = [problem.listing(TUNING.cut_limits[1]) for problem in problems[: TUNING.too_large_problems]]
    has_chance = any(listing and listing.chances.min() < 1 for listing in listings)
    translated: list[Problem] = [Translated(problem, translator) for problem in problems]
    for problem in translated:
        problem.has_chance = has_chance
    return translated


def _after_survey(problems: Sequence[Problem], given: list[Given], solver: Solver, rng: Random, host: str) -> Prepared:
    raw, in_regions = _surveyed(problems, rng)
    new_name = Namer([*raw.facts, *raw.actions, host, *[one.text for one in given]])

    def derived() -> tuple[Deriver, Survey]:
        deriver = Deriver(given, solver, rng.sample(raw.states, min(len(raw.states), TUNING.derived_states)))
        return deriver, raw.mapped(deriver.derive)

    hints = Hints(hidden={BLOCKED})
    for number, kind in enumerate(roles_of([(one.before, one.action, one.after) for one in raw.samples]).kinds):
        hints.scales.update(dict.fromkeys(kind.columns, number if kind.are_ordered else None))
    destinations, left_out = destination_blocks(raw, new_name)
    given = [*given, *destinations]
    deriver, survey = derived()
    if not moves_of(survey):
        blocks, replaced = number_blocks(survey, hints, new_name)
        given += blocks
        hints.hidden.update(replaced)
        deriver, survey = derived()
    moves = moves_of(survey)
    hints.position = moves.position if moves else position_of(survey)
    translator = Translator(
        deriver,
        tags=mixed_columns(survey.facts),
        left_out=left_out,
        terms=term_columns(survey.facts),
        plain_actions=raw.plain_actions,
        position=hints.position,
        leads=moves.leads if moves else None,
        move=new_name("move"),
    )
    least_success = _least_success(raw)
    seen = _translated(survey, translator, least_success)
    translated = _problems(problems, translator, seen, least_success)
    steps = _steps(seen, dict(zip(problems, translated, strict=True)))
    hints.aims = aims_of(seen)
    if moves:
        hints.move = Predicate(f"{translator.move}({{}},{{}},{{}})", 3)
        hints.hidden.update([p for p, _ in steps[0].fixed | steps[0].before if p.words[:1] == [moves.leads]])
        hints.detours = detours(seen, steps, hints)
        hints.look_back = moves.look_back
        given.append(_move_block(moves, translator.move))
    changes = [step for step in steps if step.before != step.after]
    reports_success = any(one.success for one in raw.samples)
    return Prepared(translated, given, changes, seen.step_rewards, hints, reports_success, host, in_regions)


def _move_block(moves: Moves, name: str) -> Given:
    position = moves.position.pattern.format("From")
    return Given(f"{name}(Action,From,To) :- admissible(Action), {position}, {moves.leads}(Action,From,To).")


def _surveyed(problems: Sequence[Problem], rng: Random) -> tuple[Survey, bool]:
    """Return steps of the first problems that can be listed in the cheapest way, and whether that is by regions."""
    distinct = list({problem.start: problem for problem in reversed(problems)}.values())[::-1]
    for limit, tries in _ways_to_list(distinct[0]):
        wanted = TUNING.surveyed_problems if limit else TUNING.first_regions
        samples: list[Sample] = []
        sizes = []
        for problem in distinct:
            listing = problem.listing(limit) if limit else problem.region()
            if listing:
                samples += samples_of(problem, listing, rng)
                sizes.append(len(set(listing.pair_state)) if limit is None else listing.state_count)
            else:
                tries -= 1
            has_enough = len(sizes) >= wanted and sum(sizes) >= TUNING.least_surveyed_states
            if not tries or has_enough or sum(sizes) > TUNING.surveyed_states:
                break
        if samples:
            return Survey(samples), limit is None
    raise Stopped("too_large")


def _ways_to_list(first: Problem) -> Iterator[tuple[int | None, int]]:
    """Yield limits on the states, or None for regions, each with how often a listing may fail.

    Where the agent mostly walks about and nothing is left to chance, a region shows nearly all that a large listing
    would, so regions come early. Elsewhere they are the last resort.
    """
    usual = TUNING.cut_limits[-1]
    scout = first.region_lister.scout
    suits_regions = first.listing(usual) is None and scout.position and not scout.sees_chance()
    if suits_regions:
        yield None, TUNING.last_resort_tries
    yield usual, TUNING.too_large_problems
    yield from [(limit, TUNING.last_resort_tries) for limit in TUNING.last_resorts]
    if not suits_regions:
        yield None, 1


def _least_success(survey: Survey) -> float | None:
    """Where a world reports no success and no step pays, the endings that pay best count as its goal."""
    usual = median(survey.step_rewards)
    good = [one.reward for one in survey.samples if one.ends and one.reward >= usual]
    if any(one.success for one in survey.samples) or max(survey.step_rewards) > 0:
        return None
    if not good or max(good) == usual == 0:
        return None
    return (min(good) + max(good)) / 2


def _translated(survey: Survey, translator: Translator, least_success: float | None) -> Survey:
    samples = []
    for old, new in zip(survey.samples, survey.mapped(translator.translated).samples, strict=True):
        success = old.success if least_success is None else old.ends and old.reward >= least_success
        samples.append(replace(new, action=new.before.actions[old.before.actions.index(old.action)], success=success))
    return Survey(samples)


def _problems(
    problems: Sequence[Problem], translator: Translator, survey: Survey, least_success: float | None
) -> list[Problem]:
    """Return the problems as rules see them, with what the survey has found."""
    has_goal = any(one.success for one in survey.samples)
    has_chance = any(one.chance < 1 for one in survey.samples)
    constants = constants_of(survey, [problem.start for problem in problems])
    translated: list[Problem] = [Translated(problem, translator, least_success) for problem in problems]
    for problem in translated:
        problem.constants = constants
        problem.has_chance = has_chance
        problem.has_goal = has_goal
    return translated


def _steps(survey: Survey, translated: dict[Problem, Problem]) -> list[SeenStep]:
    fixed = {problem: frozenset(translated[problem].fixed_atoms) for problem in {s.problem for s in survey.samples}}
    return [step_of(translated[s.problem], fixed[s.problem], s.before, s.action, s.after) for s in survey.samples]
