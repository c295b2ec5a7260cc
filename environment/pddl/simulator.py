"""The states of one problem. It stands at one state, and moving to another costs what differs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import chain

from asprl.environment.pddl.actions import MAX_ACTIONS, Applicable, Changed, too_many_actions, updated
from asprl.environment.pddl.database import Database
from asprl.environment.pddl.derivation import Stratum
from asprl.environment.pddl.effects import Change, Effects
from asprl.environment.pddl.goals import read_goal
from asprl.environment.pddl.metrics import metric_of
from asprl.environment.pddl.model import (
    EQUALS,
    GOAL_REWARD,
    NO_GOAL,
    Condition,
    Domain,
    Or,
    PddlLiteral,
    atom_of,
    is_variable,
    literals,
    text_of,
)
from asprl.environment.pddl.symmetry import Symmetries
from asprl.records import Atom, State

_SMALL = 10
"""With fewer facts than this for each that changes, listing actions afresh is quicker than tracing changes."""


class Simulator:
    """All that it knows of the problem comes from the fixed facts."""

    def __init__(self, domain: Domain, fixed: frozenset[str], facts: Iterable[str]) -> None:
        self.domain = domain
        self.fixed = fixed
        self.has_goal = NO_GOAL not in fixed
        self.facts = self.basic(facts)
        """Those that hold now, apart from derived ones."""
        self.types: dict[str, set[str]] = defaultdict(set)
        self._values: dict[Atom, float] = {}
        self.goals: list[Condition] = [] if self.has_goal else [Or()]
        self.statics = list(self._read_fixed())
        """The fixed atoms. Among them is each function with the arguments that it has a value for."""
        self.objects = set().union(*self.types.values())
        self.types["object"] = self.objects
        self.goal_reward = self._values.pop((GOAL_REWARD,), 0.0)

        self._database = database = Database(chain(self.statics, map(atom_of, self.facts)), self.types)
        self.effects = Effects(domain, database, self._values, metric_of(fixed, domain))
        self._ordered = sorted(self.facts)
        self._atoms: dict[str, Atom] = {}
        self._symmetries: Symmetries | None = None
        self._strata = [Stratum(rules, database) for rules in domain.strata]
        self._derive(None)
        self._goal_holds = self._goal_test()
        self._schemas = [Applicable(schema, domain, database, self._classes) for schema in domain.schemas.values()]
        for schema in self._schemas:
            schema.list_again()

    def basic(self, facts: Iterable[str]) -> set[str]:
        """Leave out the derived facts."""
        derived = self.domain.derived
        return {fact for fact in facts if fact.partition("(")[0] not in derived} if derived else set(facts)

    def at_goal(self) -> bool:
        return self._goal_holds()

    def state(self) -> State:
        if self._goal_holds():
            return State(tuple(self._ordered), (), self.fixed)
        actions: list[str] = []
        for schema in self._schemas:
            actions += schema.actions
        if len(actions) > MAX_ACTIONS:
            raise too_many_actions(atom_of(actions[len(actions) // 2])[0])
        return State(tuple(self._ordered), tuple(actions), self.fixed)

    def move_to(self, facts: Set[str]) -> None:
        self._change(facts - self.facts, self.facts - facts)

    def apply(self, change: Change) -> None:
        self._change(change.added - self.facts, (change.deleted - change.added) & self.facts)

    def _change(self, added: Set[str], deleted: Set[str]) -> None:
        if not added and not deleted:
            return
        come = self._by_predicate(added)
        gone = self._by_predicate(deleted)
        changed = {*come, *gone}
        lost = {}
        if len(self.facts) > _SMALL * (len(added) + len(deleted)):
            for schema in self._schemas:
                read = schema.reads & changed
                if read and not schema.reduced and read.isdisjoint(schema.untraced):
                    lost[schema] = schema.relying_on(gone, come)

        self._database.remove(chain(*gone.values()))
        self._database.add(chain(*come.values()))
        if self._symmetries:
            self._symmetries.update(chain(*gone.values(), *come.values()))
        self.facts -= deleted
        self.facts |= added
        self._ordered = updated(self._ordered, deleted, added)
        rederived = self._derive(changed) if self._strata else set()

        for schema in self._schemas:
            if schema in lost and schema.reads.isdisjoint(rederived):
                schema.update(lost[schema], schema.relying_on(come, gone))
            elif schema.reduced or not schema.reads.isdisjoint(changed) or not schema.reads.isdisjoint(rederived):
                schema.list_again()

    def _by_predicate(self, facts: Iterable[str]) -> Changed:
        groups: dict[str, list[Atom]] = {}
        for fact in facts:
            atom = self._atoms.get(fact) or self._atoms.setdefault(fact, atom_of(fact))
            groups.setdefault(atom[0], []).append(atom)
        return groups

    def _derive(self, changed: set[str] | None) -> set[str]:
        """Derive anew each stratum that reads a changed predicate, or all. Return the predicates that differ."""
        differing = set[str]()
        for stratum in self._strata:
            if changed is None or not stratum.reads.isdisjoint(changed | differing):
                lost, gained = stratum.derive()
                differing |= {atom[0] for atom in lost | gained}
                self._ordered = updated(self._ordered, set(map(text_of, lost)), set(map(text_of, gained)))
        return differing

    def _read_fixed(self) -> Iterator[Atom]:
        """Sort the fixed facts into types, goals and numbers, and yield the rest."""
        functions = {GOAL_REWARD, *self.domain.names.functions.values()}
        for fact in self.fixed:
            atom = atom_of(fact)
            if atom[0] == "goal":
                self.goals.append(read_goal(fact[len("goal(") : -1]))
            elif atom[0] == "type":
                self.types[atom[2]].add(atom[1])
            elif atom[0] in functions:
                self._values[atom[:-1]] = float(atom[-1].strip('"'))
                yield atom[:-1]
            elif atom[0] in self.domain.vocabulary.parameters:
                yield atom

    def _goal_test(self) -> Callable[[], bool]:
        wanted: dict[str, set[Atom]] = defaultdict(set)
        others = []
        for goal in self.goals:
            if isinstance(goal, PddlLiteral) and goal.positive and goal.atom[0] != EQUALS:
                wanted[goal.atom[0]].add(goal.atom)
            else:
                others.append(self._database.query(("goal",), (), goal))
        subsets = [(atoms, self._database.atoms[predicate]) for predicate, atoms in wanted.items()]

        def holds() -> bool:
            for atoms, present in subsets:
                if not atoms <= present:
                    return False
            return all(any(query()) for query in others)

        return holds

    def _classes(self) -> Symmetries:
        """Only states with very many actions need the classes of interchangeable objects."""
        if self._symmetries is None:
            fixed = self.statics + [(f"type {kind}", name) for kind, names in self.types.items() for name in names]
            fixed += [(f"{call[0]} {value}", *call[1:]) for call, value in self._values.items()]
            unique = set(self.domain.constants)
            for goal in self.goals:
                if isinstance(goal, PddlLiteral):
                    fixed.append((f"goal {goal.positive} {goal.atom[0]}", *goal.atom[1:]))
                else:
                    unique |= {name for atom, _ in literals(goal) for name in atom[1:] if not is_variable(name)}
            fixed += [(f"is {name}", name) for name in unique & self.objects]
            self._symmetries = Symmetries(self.objects, fixed, map(atom_of, self.facts))
        return self._symmetries
