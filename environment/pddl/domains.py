"""Reading and checking a domain."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from asprl.environment.pddl.declarations import (
    UNSUPPORTED,
    Sections,
    declared,
    keyword_values,
    object_types,
    typed_list,
)
from asprl.environment.pddl.formulas import Formulas
from asprl.environment.pddl.model import (
    TOTALS,
    Amount,
    And,
    Arithmetic,
    Axiom,
    Condition,
    Declarations,
    Domain,
    Effect,
    Forall,
    Or,
    PddlLiteral,
    Probabilistic,
    Reward,
    Schema,
    Spellings,
    Variables,
    When,
    literals,
    negated,
    nested,
)
from asprl.environment.pddl.syntax import Form, PddlSource, parse
from asprl.environment.words import RESERVED, spellings
from asprl.errors import shortened

_RESERVED = ("goal", *RESERVED)
_SINGLE = (":requirements", ":types", ":constants", ":predicates", ":functions")
_REPEATED = (":action", ":derived", ":axiom")
_ACTION_PARTS = (":parameters", ":vars", ":precondition", ":effect")


@lru_cache(maxsize=16)
def read_domain(source: PddlSource, action_predicates: tuple[str, ...] = ()) -> Domain:
    """`action_predicates` are the names that PDDLGym's comment lists."""
    sections = Sections(parse(source), "domain", _SINGLE, _REPEATED)
    vocabulary = _vocabulary(sections)
    names = vocabulary.names
    constants = object_types(sections.one(":constants"), names.constants, names.types, vocabulary.supertypes, {})
    formulas = Formulas(vocabulary, names.constants, constants)

    rules = [(form, _derived(form, names, formulas)) for form in sections.all(":derived")]
    rules += [(form, _axiom(form, formulas)) for form in sections.all(":axiom")]
    derived = frozenset(rule.head[0] for _, rule in rules)
    schemas: dict[str, Schema] = {}
    fluents = set(derived)
    for form, name in zip(sections.all(":action"), _action_names(sections), strict=True):
        schema = _schema(form, names.actions[name], formulas)
        action = shortened(form.word(1, "a name"))
        if schemas.setdefault(schema.name, schema) is not schema:
            raise form.fault(f"the action {action} is defined twice.")
        changed = {effect.atom[0] for effect in nested(schema.effects) if isinstance(effect, PddlLiteral)}
        if changed & derived:
            raise form.fault(f"{action} changes {min(changed & derived)}, which is a derived predicate.")
        fluents |= changed

    requirements = sections.one(":requirements")
    return Domain(
        sections.name,
        source.path,
        vocabulary,
        constants,
        dict(sorted(schemas.items())),
        _strata(rules),
        derived,
        frozenset(fluents),
        tuple(names.predicates[name] for name in action_predicates if name in names.predicates),
        requires_rewards=":rewards" in requirements or ":mdp" in requirements,
    )


def _vocabulary(sections: Sections) -> Declarations:
    """Actions, predicates and functions all become atoms, so their spellings must differ from each other too."""
    type_section = sections.one(":types")
    constant_section = sections.one(":constants")
    predicate_section = sections.one(":predicates")
    hierarchy = typed_list(type_section, type_section[1:])
    predicates = [predicate_section.bracketed(item) for item in predicate_section[1:]]
    functions = list(_functions(sections.one(":functions")))

    types = spellings({"object", *(name for kind, parents in hierarchy for name in (kind, *parents))})
    constants = spellings(name for name, _ in typed_list(constant_section, constant_section[1:]))
    actions = spellings(_action_names(sections), _RESERVED)
    taken = [*_RESERVED, *actions.values()]
    predicate_names = spellings((form.word(0, "a name") for form in predicates), taken)
    function_names = spellings((form.word(0, "a name") for form in functions), [*taken, *predicate_names.values()])

    parents: dict[str, list[str]] = defaultdict(list)
    for kind, either in hierarchy:
        parents[types[kind]] += [types[parent] for parent in either]
    supertypes = {kind: frozenset({"object", *_reachable(kind, parents)}) for kind in types.values()}
    parameters = _parameters(predicates, predicate_names, types) | _parameters(functions, function_names, types)
    return Declarations(Spellings(types, constants, predicate_names, function_names, actions), supertypes, parameters)


def _action_names(sections: Sections) -> Iterator[str]:
    """Plans can tell actions of one name apart by their arities. All but the first get theirs after a space."""
    first_arities: dict[str, int] = {}
    for form in sections.all(":action"):
        name = form.word(1, "a name")
        parameters = keyword_values(form, 2, _ACTION_PARTS)[":parameters"]
        arity = len(typed_list(parameters, parameters, variables=True))
        yield name if first_arities.setdefault(name, arity) == arity else f"{name} {arity}"


def _functions(section: Form) -> Iterator[Form]:
    """Yield the declarations of the functions that a problem gives values to."""
    items = iter(section[1:])
    for item in items:
        if isinstance(item, str) and item[0] == "-":
            kind = item[1:] or next(items, "")
            if kind != "number":
                raise section.unsupported("object fluents", kind if isinstance(kind, str) else kind.head)
        elif section.bracketed(item).head not in TOTALS:
            yield section.bracketed(item)


def _parameters(forms: Iterable[Form], names: Mapping[str, str], types: Mapping[str, str]) -> dict[str, Variables]:
    """Published domains repeat a variable here, as in `(on ?x ?x)`, where only its type matters."""
    parameters: dict[str, Variables] = {}
    for form in forms:
        if form.head == ":private":
            raise form.unsupported(UNSUPPORTED[form.head])
        places = [
            tuple(declared("type", form, kind, types) for kind in either)
            for _, either in typed_list(form, form[1:], variables=True)
        ]
        earlier = parameters.get(names[form.head])
        if earlier is not None:
            if len(earlier) != len(places):
                raise form.fault(f"{shortened(form.head)} is declared twice, with different arities.")
            places = [tuple(dict.fromkeys(old + new)) for (_, old), new in zip(earlier, places, strict=True)]
        parameters[names[form.head]] = tuple((f"?{place}", either) for place, either in enumerate(places))
    return parameters


def _reachable(start: str, edges: Mapping[str, Iterable[str]]) -> set[str]:
    found = {start}
    frontier = [start]
    while frontier:
        new = set(edges.get(frontier.pop(), ())) - found
        found |= new
        frontier += new
    return found


def _schema(form: Form, spelling: str, formulas: Formulas) -> Schema:
    parts = keyword_values(form, 2, _ACTION_PARTS)
    parameters, scope = formulas.variables(parts[":parameters"], parts[":parameters"], {})
    local, scope = formulas.variables(parts[":vars"], parts[":vars"], scope)
    precondition = formulas.condition(parts[":precondition"], scope)
    effects = formulas.effects(parts[":effect"], scope)
    needs_values = tuple(_defined_costs(effects))
    if needs_values:
        precondition = And((precondition, *needs_values))
    return Schema(spelling, parameters + local, precondition, effects, len(parameters))


def _defined_costs(effects: Iterable[Effect]) -> Iterator[Condition]:
    """Yield the conditions under which all costs have values. An action is not applicable otherwise.

    A function's atom holds for the arguments that the problem gives it a value for.
    """
    for effect in effects:
        if isinstance(effect, Reward):
            yield from _calls(effect.amount)
        elif isinstance(effect, Probabilistic):
            for _, branch in effect.branches:
                yield from _defined_costs(branch)
        elif isinstance(effect, When):
            inner = tuple(_defined_costs(effect.effects))
            if inner:
                yield Forall(effect.variables, Or((negated(effect.condition), And(inner))))


def _calls(amount: Amount) -> Iterator[PddlLiteral]:
    if isinstance(amount, Arithmetic):
        yield from _calls(amount.left)
        yield from _calls(amount.right)
    elif isinstance(amount, tuple):
        yield PddlLiteral(amount)


def _derived(form: Form, names: Spellings, formulas: Formulas) -> Axiom:
    head, body = map(form.bracketed, form.operands(2, "a predicate and a condition"))
    name = declared("predicate", head, head.word(0, "a predicate"), names.predicates)
    variables, scope = formulas.variables(head, head[1:], {})
    formulas.check_arity(head, name, len(variables))
    return Axiom((name, *(variable for variable, _ in variables)), variables, formulas.condition(body, scope))


def _axiom(form: Form, formulas: Formulas) -> Axiom:
    """PDDL 1.2's spelling of a derived predicate."""
    parts = keyword_values(form, 1, (":vars", ":context", ":implies"))
    variables, scope = formulas.variables(parts[":vars"], parts[":vars"], {})
    if parts[":implies"].head == "not":
        raise parts[":implies"].unsupported("axioms that imply a negation")
    return Axiom(formulas.atom(parts[":implies"], scope), variables, formulas.condition(parts[":context"], scope))


def _strata(rules: list[tuple[Form, Axiom]]) -> tuple[tuple[Axiom, ...], ...]:
    """Group the rules whose predicates depend on each other, and put each group after those that it reads."""
    reads: dict[str, set[str]] = defaultdict(set)
    for _, rule in rules:
        reads[rule.head[0]] |= {literal.atom[0] for literal in literals(rule.body)}
    needs = {name: frozenset(_reachable(name, reads)) for name in reads}
    groups = defaultdict(list)
    for form, rule in rules:
        for atom, positive in literals(rule.body):
            if not positive and rule.head[0] in needs.get(atom[0], ()):
                raise form.fault(f"the derived predicate {shortened(rule.head[0])} depends on its own negation.")
        groups[needs[rule.head[0]]].append(rule)
    return tuple(tuple(groups[group]) for group in sorted(groups, key=len))
