"""States as rules see them: with the derived facts, and with actions that name the agent's place."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

import numpy as np
from msgspec.structs import replace as replace_fields

from asprl.cache import Cache
from asprl.discovery.language.facts import VERBATIM, is_function, read
from asprl.discovery.language.relations import Body, Literal, Predicate, Rule, whole
from asprl.discovery.problems import Attempt, Problem
from asprl.discovery.regions.listing import Region
from asprl.discovery.worlds.given import Deriver, applied, name_of
from asprl.discovery.worlds.moves import link_of, links_in
from asprl.exploring import Route
from asprl.graphs import StateGraph
from asprl.records import Outcome, State
from asprl.terms import Term, quoted, read_atom, show, signature

Listing = TypeVar("Listing", bound=StateGraph)

_DO = "_do"
BLOCKED = Predicate("_blocked({})", 1)
"""A move that leads nowhere from here. No rule takes it."""

Column = tuple[str | int, ...]
"""The names, arities and argument numbers on the way from a fact's top to one of its terms."""


@dataclass
class Translator:
    """Turns a world's states into those that rules see. `concrete` leads back from their actions."""

    deriver: Deriver
    tags: set[Column] = field(default_factory=set)
    """Where some facts have a function, a name is part of the shape too, since in ASP a variable would match both."""
    left_out: frozenset[str] = frozenset()
    """The names of facts that are dropped."""
    plain_actions: set[str] = field(default_factory=set)
    position: Predicate | None = None
    leads: str | None = None
    move: str = ""
    """The name of the action (Action,From,To) that stands for all moves."""
    terms: set[Column] = field(default_factory=set)
    """Arguments whose terms are also read whole, so that `faces(P,X)` matches a `key(red)` as well as a `box(blue)`."""

    def __post_init__(self) -> None:
        self.concrete: dict[str, str] = {}
        self._states: Cache[State, State] = Cache(1_000_000)
        self._facts: dict[str, tuple[str, ...]] = {}
        self._fixed: dict[frozenset[str], tuple[frozenset[str], dict[tuple[str, ...], str]]] = {}
        self._movers: set[str] = set()

    def state(self, state: State) -> State:
        seen = self._states.get(state)
        if seen is None:
            seen = self.translated(self.deriver.derive(state))
            self._states.keep(state, seen, len(seen.facts) + len(seen.actions))
        return seen

    def translated(self, state: State) -> State:
        """Translate a state that has its derived facts. Its actions keep their order."""
        if state.fixed not in self._fixed:
            self._fixed[state.fixed] = frozenset(self._translated(state.fixed)), self._links(state.fixed)
        fixed, links = self._fixed[state.fixed]
        here = [objects[0] for p, objects in map(read, state.facts) if p == self.position][:1]
        changing_links = self._links(state.facts)
        if changing_links:
            links = changing_links | links
        actions = tuple([self._action(action, here, links) for action in state.actions])
        self.concrete.update(zip(actions, state.actions, strict=True))
        return State(tuple(self._translated(state.facts)), actions, fixed)

    def original_facts(self, facts: Iterable[str]) -> tuple[str, ...]:
        """Return the world's own facts that these were made from."""
        originals = {reading: fact for fact, readings in self._facts.items() for reading in readings}
        return tuple(self.underived(dict.fromkeys([originals[fact] for fact in facts])))

    def underived(self, facts: Iterable[str]) -> list[str]:
        derived = {name.partition("/")[0] for name in self.deriver.shown}
        return [fact for fact in facts if name_of(fact) not in derived]

    def _links(self, facts: Iterable[str]) -> dict[tuple[str, ...], str]:
        links = links_in(facts, self.leads) if self.leads else []
        self._movers.update([link[0] for link in links])
        return {link[:2]: link[2] for link in links}

    def _action(self, action: str, here: list[str], links: dict[tuple[str, ...], str]) -> str:
        end = links.get((action, *here))
        if end:
            return applied(self.move, [quoted(action), *here, end])
        if action in self._movers or (self.position and not here):
            return BLOCKED.pattern.format(quoted(action))
        if action in self.plain_actions:
            return applied(_DO, [f"{VERBATIM}({action})", *here])
        return applied(_DO, [action, *here]) if here else action

    def _translated(self, facts: Iterable[str]) -> list[str]:
        return [reading for fact in facts for reading in self._facts.get(fact) or self._readings(fact)]

    def _readings(self, fact: str) -> tuple[str, ...]:
        if name_of(fact) in self.left_out:
            return ()
        link = link_of(fact, self.leads) if self.leads else None
        if self.leads and link:
            readings = [applied(self.leads, [quoted(link[0]), *link[1:]])]
        elif self.tags or self.terms:
            term = read_atom(fact)
            readings = [show(self._tagged(term, ())), *self._with_whole_terms(term)]
        else:
            readings = [fact]
        return self._facts.setdefault(fact, tuple(dict.fromkeys(readings)))

    def _with_whole_terms(self, fact: Term) -> list[str]:
        """Return the fact with each of its `terms` as one object, if it has any."""
        arguments = _arguments(fact)
        if self.terms.isdisjoint(arguments):
            return []
        parts = [
            _as_object(term) if column in self.terms else show(self._tagged(term, column))
            for column, term in arguments.items()
        ]
        return [applied(name_of(show(fact)), parts)]

    def _tagged(self, term: Term, column: Column) -> Term:
        if not is_function(term):
            return (VERBATIM, term) if column in self.tags else term
        return (term[0], *[self._tagged(part, (*column, term[0], len(term), i)) for i, part in enumerate(term[1:])])


def untranslated(literal: Literal, position: Predicate | None) -> Body:
    """Return a literal in the world's own words. An action's last argument becomes the agent's position again."""
    action = literal.relation
    if not isinstance(action, Predicate) or not action.pattern.startswith(f"{_DO}("):
        return (literal,)
    pattern = action.pattern.removeprefix(f"{_DO}(").removesuffix(")")
    if position is None:
        return (Literal(Predicate(pattern, action.arity), literal.arguments),)
    *own, here = literal.arguments
    return Literal(Predicate(pattern.removesuffix(",{}"), len(own)), tuple(own)), Literal(position, (here,))


def untranslated_rule(rule: Rule, position: Predicate | None) -> Rule:
    """Return a rule whose action is the world's own."""
    action, *here = untranslated(whole(rule.action), position)
    is_read = any(rule.action.arity - 1 in condition.variables for condition in rule.conditions)
    assert isinstance(action.relation, Predicate)
    return Rule(action.relation, (*(here if is_read else ()), *rule.conditions))


def mixed_columns(facts: Iterable[str]) -> set[Column]:
    """Return the columns in which some facts have a function and others a plain term."""
    kinds: dict[Column, set[bool]] = {}

    def visit(term: Term, column: Column) -> None:
        kinds.setdefault(column, set()).add(is_function(term))
        if is_function(term):
            for i, part in enumerate(term[1:]):
                visit(part, (*column, term[0], len(term), i))

    for fact in facts:
        visit(read_atom(fact), ())
    return {column for column, own in kinds.items() if column and len(own) == 2}


def term_columns(facts: Iterable[str]) -> set[Column]:
    """Return the arguments that hold terms of several shapes, and the others that hold some of those shapes."""
    shapes: dict[Column, set[str]] = {}
    for fact in facts:
        if name_of(fact) != "goal":  # Its terms are facts.
            for column, term in _arguments(read_atom(fact)).items():
                if is_function(term):
                    shapes.setdefault(column, set()).add(signature(term))
    mingled = {shape for own in shapes.values() if len(own) > 1 for shape in own}
    return {column for column, own in shapes.items() if own & mingled}


def _arguments(fact: Term) -> dict[Column, Term]:
    return {(fact[0], len(fact), i): term for i, term in enumerate(fact[1:])} if is_function(fact) else {}


def _as_object(term: Term) -> str:
    return quoted(show(term)) if is_function(term) else show(term)


class Translated(Problem):
    """A problem whose states are as rules see them.

    `least_success` is for a world that does not say which endings are good: those with at least this reward.
    """

    def __init__(self, inner: Problem, translator: Translator, least_success: float | None = None) -> None:
        self._inner = inner
        self._translator = translator
        self._least_success = least_success
        self.name = inner.name
        self.start = translator.state(inner.start)
        self.constants = inner.constants
        self.ignored = inner.ignored
        self.can_be_cut = inner.can_be_cut
        self.declares_goals = inner.declares_goals
        self.is_open_ended = inner.is_open_ended

    def attempt(self, rng: Random) -> Attempt:
        attempt = self._inner.attempt(rng)

        def step(action: str) -> Outcome:
            outcome = attempt(self._translator.concrete[action])
            success = outcome.success
            if self._least_success is not None:
                success = outcome.terminated and outcome.reward >= self._least_success
            return replace_fields(outcome, state=self._translator.state(outcome.state), success=success)

        return step

    def listing(self, limit: int) -> StateGraph | None:
        listing = self._inner.listing(limit)
        return self._renamed(listing) if listing else None

    def region(self, failed: Route = ()) -> Region | None:
        region = self._inner.region(tuple([self._translator.concrete[action] for action in failed]))
        return self._renamed(region) if region else None

    def _renamed(self, listing: Listing) -> Listing:
        renamed = listing.renamed(list(map(self._translator.state, listing.states)))
        if self._least_success is not None:
            renamed.success = np.zeros(listing.state_count, bool)
            renamed.success[listing.outcome_state[listing.outcome_reward >= self._least_success]] = True
            renamed.success[listing.pair_state] = False
        return renamed

    def original(self, state: State) -> State:
        actions = tuple([self._translator.concrete[action] for action in state.actions])
        return State(self._translator.original_facts(state.facts), actions, self._inner.start.fixed)

    def variant(self, facts: Iterable[str], fixed: Iterable[str]) -> Problem:
        own = map(self._translator.underived, (facts, fixed))
        smaller = Translated(self._inner.variant(*own), self._translator)
        smaller.has_chance = self.has_chance
        return smaller
