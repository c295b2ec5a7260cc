"""Reading and checking a problem, into facts."""

from collections.abc import Iterator
from itertools import product
from math import prod

from asprl import limits
from asprl.environment.pddl.declarations import Sections, object_types, typed_list
from asprl.environment.pddl.effects import value_of
from asprl.environment.pddl.formulas import Formulas
from asprl.environment.pddl.goals import Members, goal_facts
from asprl.environment.pddl.metrics import METRIC_FACTS, read_metric, usual_metric
from asprl.environment.pddl.model import EQUALS, GOAL_REWARD, NO_GOAL, TOTALS, And, Domain, ProblemFacts, text_of
from asprl.environment.pddl.syntax import Form, PddlSource, number, parse
from asprl.environment.words import spellings
from asprl.errors import AsprlError, shortened
from asprl.records import Atom
from asprl.terms import MAX_INT

_SINGLE = (":domain", ":requirements", ":objects", ":init", ":goal-reward", ":metric", ":length")
_BRACKETS_PER_FACT = 3
"""A function's value has two pairs of brackets, and a goal a few more. A file with more is refused unread."""


def read_problem(source: PddlSource, domain: Domain) -> ProblemFacts:
    if source.code.count("(") > _BRACKETS_PER_FACT * limits.FACTS:
        raise _too_large(source.path)
    sections = Sections(parse(source), "problem", _SINGLE, (":goal",))
    _check_domain(sections, domain)
    names = domain.names
    declaration = sections.one(":objects")
    own = {name for name, _ in typed_list(declaration, declaration[1:])} - names.constants.keys()
    objects = names.constants | spellings(own, names.constants.values())
    types = object_types(declaration, objects, names.types, domain.vocabulary.supertypes, domain.constants)
    formulas = Formulas(domain.vocabulary, objects, types)
    start = _Start(sections.one(":init"), domain, formulas)
    atoms = start.atoms

    def members(either: tuple[str, ...]) -> list[str]:
        return [name for name, kinds in types.items() if not kinds.isdisjoint(either)]

    def known(atom: Atom) -> bool | None:
        if atom[0] == EQUALS:
            return atom[1] == atom[2]
        return None if atom[0] in domain.fluents else atom in atoms

    implied = set[Atom]()
    if not any(atom[0] in domain.action_predicates for atom in atoms):
        implied.update(_every_action(domain, members, source.path))
        atoms |= implied
    fixed = {text_of(atom) for atom in atoms if atom[0] not in domain.fluents}
    fixed.update(f"type({name},{kind})" for name, kinds in types.items() for kind in kinds)
    fixed.update(text_of((*call, _number_term(value))) for call, value in start.values.items())
    goals = [form.bracketed(*form.operands(1, "one condition")) for form in sections.all(":goal")]
    fixed.update(goal_facts(And(tuple(formulas.condition(goal, {}) for goal in goals)), members, known))
    fixed.update(_objective(sections, domain, formulas, start))
    facts = sorted(text_of(atom) for atom in atoms if atom[0] in domain.fluents)
    if len(facts) + len(fixed) > limits.FACTS:
        raise _too_large(source.path)
    originals = {spelling: name for name, spelling in objects.items()}
    return ProblemFacts(tuple(facts), frozenset(fixed), originals, relies_on_comment=bool(implied))


class _Start:
    """What `:init` says."""

    def __init__(self, section: Form, domain: Domain, formulas: Formulas) -> None:
        self.atoms: set[Atom] = set()
        self.values: dict[Atom, float] = {}
        self._domain = domain
        self._formulas = formulas
        self._denied: dict[Atom, Form] = {}
        self._read_all(section)
        for atom, form in self._denied.items():
            if atom in self.atoms:
                raise form.fault(f":init says both that {shortened(text_of(atom))} holds and that it does not.")

    def _read_all(self, parent: Form) -> None:
        for item in parent[1:]:
            self._read(parent.bracketed(item))

    def _read(self, form: Form) -> None:
        head = form.head
        if head == "=":
            self._assign(form)
        elif head == "at" and len(form) == 3 and isinstance(form[2], Form) and number(form[1]) is not None:
            raise form.unsupported("timed initial literals")
        elif head in self._domain.names.predicates:
            self.atoms.add(self._basic_atom(form))
        elif head == "not":
            self._denied[self._basic_atom(form.bracketed(*form.operands(1, "one atom")))] = form
        elif head == "and":
            self._read_all(form)
        elif head in ("probabilistic", "oneof", "or", "unknown"):
            raise form.unsupported("random initial states")
        elif form:
            self._basic_atom(form)  # It words the fault.

    def _basic_atom(self, form: Form) -> Atom:
        atom = self._formulas.atom(form, {})
        if atom[0] in self._domain.derived:
            raise form.fault(f"{shortened(form.head)} is a derived predicate, so :init cannot set it.")
        return atom

    def _assign(self, form: Form) -> None:
        left, right = form.operands(2, "a function and a number")
        function = form.bracketed(left)
        value = number(right)
        if value is None:
            raise form.unexpected(right, "a number")
        if function.head not in TOTALS and self.values.setdefault(self._formulas.call(function, {}), value) != value:
            raise form.fault(f"{shortened(function.head)} is given two values here.")


def _check_domain(sections: Sections, domain: Domain) -> None:
    if not sections.all(":domain"):
        raise sections.definition.fault("a section is missing. A problem needs (:domain NAME).")
    form = sections.one(":domain")
    form.operands(1, "a name")
    name = form.word(1, "a name")
    if name != domain.name:
        raise form.fault(
            f"this problem is for the domain {shortened(name)}, but {domain.path} defines "
            f"{shortened(domain.name)}. Name the right file with --set domain=FILE."
        )


def _objective(sections: Sections, domain: Domain, formulas: Formulas, start: _Start) -> Iterator[str]:
    """Yield the facts that say what an episode is paid for, where the domain does not tell."""
    metric = read_metric(sections, domain)
    if metric != usual_metric(domain):
        yield METRIC_FACTS[metric]
    if not sections.all(":goal"):
        if metric != "reward":
            raise sections.definition.fault("a section is missing. A problem needs a :goal, or rewards to maximize.")
        yield NO_GOAL
    for form in sections.all(":goal-reward"):
        amount = formulas.amount(form, form.operands(1, "one amount")[0], {})
        try:
            yield text_of((GOAL_REWARD, _number_term(value_of(amount, start.values, {}))))
        except (KeyError, ZeroDivisionError):
            raise form.fault("the :goal-reward divides by zero, or reads a function that has no value.") from None


def _every_action(domain: Domain, members: Members, path: str) -> Iterator[Atom]:
    """In PDDLGym, a problem that lists no facts of the action predicates allows them all."""
    for predicate in domain.action_predicates:
        objects = [members(either) for _, either in domain.vocabulary.parameters[predicate]]
        if prod(map(len, objects)) > limits.FACTS:
            raise _too_large(path)
        yield from product([predicate], *objects)


def _number_term(value: float) -> str:
    """ASP has only 32-bit integers, so other numbers become strings."""
    return str(int(value)) if value.is_integer() and abs(value) <= MAX_INT else f'"{value}"'


def _too_large(path: str) -> AsprlError:
    return AsprlError(f"{path} has more than {limits.FACTS:,} facts, the most that a state can hold.", "too_large")
