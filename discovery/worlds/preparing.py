"""From a world's problems and the user's building blocks to what the search takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random
from statistics import median

from asprl.discovery.budget import Stopped
from asprl.discovery.conditions.effects import Hints, Step, step_of, walk
from asprl.discovery.conditions.language import Predicate
from asprl.discovery.examples.bank import LAST_RESORTS, LIMITS
from asprl.discovery.problems import Problem
from asprl.discovery.worlds.given import Deriver, Given
from asprl.discovery.worlds.moves import detours, moves_of, position_of
from asprl.discovery.worlds.numbers import number_blocks
from asprl.discovery.worlds.roles import NAME, aims_of, constants_of
from asprl.discovery.worlds.survey import Sample, Survey, samples_of
from asprl.discovery.worlds.translation import BLOCKED, Translated, Translator, mixed_columns
from asprl.programs import without_comments
from asprl.protocols import Solver

SURVEYED_PROBLEMS, SURVEYED_STATES = 10, 8000


@dataclass
class Prepared:
    problems: Sequence[Problem]
    given: list[Given] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """Steps that show what the actions do. Without any, the search takes random ones."""
    hints: Hints = field(default_factory=Hints)
    look_back: int = 1
    reports_success: bool = True


def prepare(problems: Sequence[Problem], given: list[Given], solver: Solver, rng: Random) -> Prepared:
    if problems[0].has_variants:
        return _with_given(problems, given, solver, rng) if given else Prepared(problems)
    raw = _surveyed(problems, rng)
    texts = [*raw.facts, *raw.actions, *[without_comments(one.text) for one in given]]
    taken = {name for text in texts for name in NAME.findall(text)}

    def new_name(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    def derived() -> tuple[Deriver, Survey]:
        deriver = Deriver(given, solver, rng.sample(raw.states, min(len(raw.states), 12)))
        return deriver, raw.mapped(deriver.derive)

    given, left_out, hints = list(given), frozenset[str](), Hints(hidden={BLOCKED})
    if any(p.aim and p.aim.relation not in raw.rows for p in raw.rows if not p.arity):
        # Here goal/1 names an object, and not a fact that is to hold.
        name, left_out = new_name("destination"), frozenset(["goal"])
        given.append(Given(f"{name}(X) :- goal(X).", (f"{name}/1",)))
    deriver, survey = derived()
    if not moves_of(survey):
        blocks, replaced = number_blocks(survey, new_name)
        given += blocks
        hints.hidden.update(replaced)
        deriver, survey = derived()
    moves, move = moves_of(survey), new_name("move")
    hints.position = moves.position if moves else position_of(survey)
    translator = Translator(
        deriver, mixed_columns(survey.facts), left_out, raw.plain_actions, hints.position, moves and moves.leads, move
    )
    least_success = _least_success(raw)
    seen = _translated(survey, translator, least_success)
    translated = _problems(problems, translator, seen, least_success)
    fixed = {p: frozenset(translated[problems.index(p)].fixed_atoms) for p in {one.problem for one in seen.samples}}
    steps = [step_of(translated[0], fixed[s.problem], s.before, s.action, s.after) for s in seen.samples]
    hints.aims = aims_of(seen)
    if moves:
        hints.move = Predicate(f"{move}({{}},{{}},{{}})", 3)
        hints.hidden.update([p for p, _ in steps[0].fixed | steps[0].before if p.words[:1] == [moves.leads]])
        hints.detours = detours(seen, steps, hints)
        position = moves.position.pattern.format("From")
        rule = f"{move}(Action,From,To) :- admissible(Action), {position}, {moves.leads}(Action,From,To)."
        given.append(Given(rule))
    steps = [step for step in steps if step.before != step.after]
    look_back, reports_success = moves.look_back if moves else 1, any(one.success for one in raw.samples)
    return Prepared(translated, given, steps, hints, look_back, reports_success)


def _with_given(problems: Sequence[Problem], given: list[Given], solver: Solver, rng: Random) -> Prepared:
    """A world whose problems can be cut has goals and constants of its own, and needs only the derived facts."""
    some = problems[:: 1 + len(problems) // 6]
    translator = Translator(Deriver(given, solver, [state for one in some for state, _ in walk(one, 20, rng)]))
    translated = [Translated(problem, translator) for problem in problems]
    has_chance = any(listing and listing.chances.min() < 1 for listing in [p.listing(300) for p in problems[:5]])
    for problem in translated:
        problem.has_chance = has_chance
    return Prepared(translated, given)


def _surveyed(problems: Sequence[Problem], rng: Random) -> Survey:
    distinct = list({problem.start: problem for problem in reversed(problems)}.values())[::-1]
    for limit, tries in [(LIMITS[-1], 5), *[(limit, 2) for limit in LAST_RESORTS]]:
        samples, listed, states = list[Sample](), 0, 0
        for problem in distinct:
            if listing := problem.listing(limit):
                samples += samples_of(problem, listing, rng)
                listed, states = listed + 1, states + listing.state_count
            else:
                tries -= 1
            if not tries or listed == SURVEYED_PROBLEMS or states > SURVEYED_STATES:
                break
        if samples:
            return Survey(samples)
    raise Stopped("too_large")


def _least_success(survey: Survey) -> float | None:
    """Where a world reports no success and no step pays, the endings that pay best count as its goal."""
    rewards = [one.reward for one in survey.samples if not one.ends] or [0.0]
    good = [one.reward for one in survey.samples if one.ends and one.reward >= median(rewards)]
    if any(one.success for one in survey.samples) or max(rewards) > 0 or not good or max(good) == median(rewards) == 0:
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
    rewards = [one.reward for one in survey.samples if not one.ends] or [0.0]
    has_goal = any(one.success for one in survey.samples)
    paid = [abs(reward) for reward in rewards if reward]
    constants, has_chance = constants_of(survey), any(one.chance < 1 for one in survey.samples)
    translated: list[Problem] = [Translated(problem, translator, least_success) for problem in problems]
    for problem in translated:
        problem.constants, problem.has_chance, problem.has_goal = constants, has_chance, has_goal
        problem.reward_unit = median(paid) if paid else 1.0
        problem.step_cost = 1.0 if problem.has_goal and not median(rewards) else 0.0
    return translated
