"""Two witnesses for PDDL worlds, which share only the grammar with asprl's simulator.

Facts and actions are spelt as in PDDL, such as `(on a b)`.
"""

import re
from collections import Counter
from fractions import Fraction
from itertools import product
from pathlib import Path

from plado import pddl
from plado.parser import parse_domain, parse_problem
from plado.parser.parser import LookaheadStreamer
from plado.parser.sanity_checks import make_checks
from plado.parser.tokenizer import tokenize
from plado.pddl_utils.normalize import normalize_conditions, normalize_effects
from plado.semantics.applicable_actions_generator import ApplicableActionsGenerator
from plado.semantics.goal_checker import GoalChecker
from plado.semantics.successor_generator import SuccessorGenerator
from plado.semantics.task import Task

from asprl.records import Episode


class Plado:
    """plado's own simulator. It cannot take derived predicates, and misreads a chance inside a `when`."""

    def __init__(self, domain_path, problem_path):
        domain, problem = _parsed(parse_domain, domain_path), _parsed(parse_problem, problem_path)
        make_checks(domain, problem)
        normalize_conditions(domain, problem)
        normalize_effects(domain)
        self.task = Task(domain, problem)
        self.start = self.task.initial_state
        self.at_goal = GoalChecker(self.task)
        self.applicable = ApplicableActionsGenerator(self.task)
        self.successors = SuccessorGenerator(self.task)

    def actions(self, state):
        # Its joins lose some negative preconditions, and so offer the likes of a move from here to here.
        atoms, _ = self.task.prepare_for_query(state.atoms, state.fluents)
        return {
            self.task.dump_action(name, row): (name, row)
            for name, row in self.applicable(state)
            if not any(atom.evaluate(row, atoms) for atom in self.task.actions[name].precondition.negated_atoms)
        }

    def facts(self, state):
        return frozenset(self.task.dump_fact(name, row) for name, rows in enumerate(state.atoms) for row in rows)

    def accepts(self, plan):
        """Whether a plan of a problem without chance reaches the goal."""
        end = self._end_of(plan)
        return end is not None and self.at_goal(end)

    def cost(self, plan):
        [total] = [number for number, function in enumerate(self.task.functions) if function.name == "total-cost"]
        return self._end_of(plan).fluents[total][()]

    def _end_of(self, plan):
        state = self.start
        for line in plan.splitlines():
            if (action := self.actions(state).get(line)) is None:
                return None
            [(state, _)] = self.successors(state, action)
        return state


class BruteForce:
    """The definitions, tried for all objects. Derived predicates must be defined before they are negated."""

    def __init__(self, domain_path, problem_path):
        self.domain, self.problem = _parsed(parse_domain, domain_path), _parsed(parse_problem, problem_path)
        self.parents = {kind.name: kind.parent_type_name for kind in self.domain.types}
        atoms = {_ground(atom, {}) for atom in self.problem.initial}
        self.changing = set().union(*(_changed(action.effect) for action in self.domain.actions))
        self.start = frozenset(atoms)

    def facts(self, state):
        return frozenset(f"({' '.join(atom)})" for atom in state if atom[0] in self.changing)

    def at_goal(self, state):
        return self._holds(self.problem.goal, self._closed(state), {})

    def actions(self, state):
        state = self._closed(state)
        return {
            f"({' '.join([action.name, *binding.values()])})": (action, binding)
            for action in self.domain.actions
            for binding in self._bindings(action.parameters, {})
            if self._holds(action.precondition, state, binding)
        }

    def successors(self, state, action):
        changes = self._changes(action[0].effect, self._closed(state), action[1])
        return [(state - deleted | added, chance) for chance, added, deleted in changes]

    def _is_a(self, kind, wanted):
        return kind == wanted or (kind != "object" and self._is_a(self.parents.get(kind, "object"), wanted))

    def _bindings(self, parameters, outer):
        objects = [*self.domain.constants, *self.problem.objects]
        choices = [[o.name for o in objects if self._is_a(o.type_name, p.type_name)] for p in parameters]
        return [outer | dict(zip([p.name for p in parameters], row, strict=True)) for row in product(*choices)]

    def _closed(self, state):
        for rule in self.domain.derived_predicates:
            name, parameters, before = rule.predicate.name, rule.predicate.parameters, None
            while state != before:
                rows = [b.values() for b in self._bindings(parameters, {}) if self._holds(rule.condition, state, b)]
                before, state = state, state | {(name, *row) for row in rows}
        return state

    def _holds(self, formula, state, binding):
        match formula:
            case pddl.Atom():
                atom = _ground(formula, binding)
                return atom[1] == atom[2] if atom[0] == "=" else atom in state
            case pddl.Negation():
                return not self._holds(formula.sub_formula, state, binding)
            case pddl.Conjunction() | pddl.Disjunction():
                results = (self._holds(part, state, binding) for part in formula.sub_formulas)
                return all(results) if isinstance(formula, pddl.Conjunction) else any(results)
            case pddl.Forall() | pddl.Exists():
                bindings = self._bindings(formula.parameters, binding)
                results = (self._holds(formula.sub_formula, state, inner) for inner in bindings)
                return all(results) if isinstance(formula, pddl.Forall) else any(results)
        return True

    def _changes(self, effect, state, binding):
        """Return a list of a chance, the added atoms and the deleted ones."""
        match effect:
            case pddl.AtomEffect():
                return [(1, {_ground(effect, binding)}, set())]
            case pddl.NegativeEffect():
                return [(1, set(), {_ground(effect.atom, binding)})]
            case pddl.ProbabilisticEffect():
                branches = [(Fraction(o.probability.value_str), o.effect) for o in effect.outcomes]
                drawn = [(p * q, *rest) for p, part in branches for q, *rest in self._changes(part, state, binding)]
                return [change for change in [*drawn, (1 - sum(p for p, _ in branches), set(), set())] if change[0]]
            case pddl.ConditionalEffect():
                parts = [(effect.effect, binding)] if self._holds(effect.condition, state, binding) else []
            case pddl.UniversalEffect():
                parts = [(effect.effect, inner) for inner in self._bindings(effect.parameters, binding)]
            case _:
                parts = [(part, binding) for part in effect.effects]
        changes = [(1, set(), set())]
        for part, inner in parts:
            more = self._changes(part, state, inner)
            changes = [(p * q, a | b, c | d) for p, a, c in changes for q, b, d in more]
        return changes


def _ground(atom, binding):
    return (atom.name, *(binding.get(argument.name, argument.name) for argument in atom.arguments))


def _changed(effect):
    if isinstance(effect, pddl.AtomEffect | pddl.NegativeEffect):
        return {getattr(effect, "atom", effect).name}
    parts = [effect.effect] if hasattr(effect, "effect") else getattr(effect, "outcomes", None) or effect.effects
    return set().union(*map(_changed, parts))


def _parsed(parser, path):
    """plado's tokens allow neither a number as a problem's name nor `?x -type`."""
    text = re.sub(r"\(problem\s+(?=\d)", "(problem p", Path(path).read_text())
    text = _without_oneof(text)
    return parser(LookaheadStreamer(tokenize(re.sub(r"(?<=\s)-(?=[a-zA-Z])", "- ", text))))


def _without_oneof(text):
    """plado does not read `oneof`, so each of its effects is given its share of the chance."""
    if "oneof" not in text:
        return text
    lists = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";.*|:non-deterministic", "", text)):
        if token == "(":
            lists.append([])
        elif token == ")":
            items = lists.pop()
            if items[:1] == ["oneof"]:
                items = ["probabilistic", *(f"1/{len(items) - 1} {effect}" for effect in items[1:])]
            lists[-1].append(f"({' '.join(items)})")
        else:
            lists[-1].append(token)
    return " ".join(lists[0])


def walk_beside(witness, world, rng, steps):
    """Walk at random in a world of one problem, asserting that the witness agrees on all that happens."""
    [problem] = world.problems
    oracle = witness(problem.domain_file.path, problem.file.path)
    names = {spelling: name for name, spelling in world.domain.names.predicates.items()}

    def facts(state):
        atoms = [re.findall(r"\w+", fact) for fact in state.facts]
        basic = [(name, objects) for name, *objects in atoms if name not in world.domain.derived]
        return frozenset(f"({' '.join([names[name], *map(problem.content.objects.get, row)])})" for name, row in basic)

    ours = None
    for step in range(steps):
        if ours is None or not ours.actions:
            ours, theirs = world.reset(Episode(0, step + 1)), oracle.start
        assert facts(ours) == oracle.facts(theirs)
        actions = oracle.actions(theirs)
        assert sorted(problem.plan(ours.actions).splitlines()) == sorted(actions)
        action = rng.choice(ours.actions)
        expected, listed, successors = Counter(), Counter(), {}
        for successor, chance in oracle.successors(theirs, actions[problem.plan([action]).strip()]):
            expected[oracle.facts(successor)] += float(chance)
            successors[oracle.facts(successor)] = successor
        outcome = world.step(action)
        outcomes = world.outcomes(ours, action)
        assert outcome in [possible for _, possible in outcomes]
        for chance, possible in outcomes:
            listed[facts(possible.state)] += chance
        assert all(abs(listed[key] - expected[key]) < 1e-6 for key in {*listed, *expected})
        ours, theirs = outcome.state, successors[facts(outcome.state)]
        assert outcome.success == oracle.at_goal(theirs)
        assert outcome.terminated == (outcome.success or not oracle.actions(theirs))
