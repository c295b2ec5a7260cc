"""Rewrites rules to plainer ones that match the same actions in every state."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from msgspec.structs import asdict, replace

from asprl.discovery.conditions.paths import Nearest
from asprl.discovery.language.compounds import Compound
from asprl.discovery.language.joins import Join, count_variables
from asprl.discovery.language.relations import Body, Literal, Relation, Rule, Rules, whole

_NEVER = Join(0, ())
_CACHED = 1 << 10


def live_rules(rules: Rules, offered: Collection[int] = ()) -> dict[int, Rule]:
    """Return the rules of a list that can decide a step, tidied, and by their index.

    Those that are `offered` by another rule's state are kept even if an earlier rule always matches before them.
    """
    live: dict[int, Rule] = {}
    for index, rule in enumerate(map(tidied_rule, rules)):
        if rule and (index in offered or not any(_outranks(earlier, rule) for earlier in live.values())):
            live[index] = rule
    return live


def tidied_rule(rule: Rule) -> Rule | None:
    """Return None for a rule that never matches."""
    body = tidied(rule.conditions)
    return None if body is None else Rule(rule.action, body)


def _outranks(earlier: Rule, later: Rule) -> bool:
    """Return whether the earlier rule matches wherever the later one does."""
    follows = all(any(_implies(given, one) for given in later.conditions) for one in earlier.conditions)
    return follows and earlier.action == later.action


def tidied(body: Body) -> Body | None:
    """Return a body without the literals that make no difference, also in its helpers, or None if it never holds."""
    literals = list(dict.fromkeys(map(_literal, body)))
    for place, literal in enumerate(literals):
        literals[place] = _given(literal, [*literals[:place], *literals[place + 1 :]])
    literals = list(dict.fromkeys(literals))
    if any(one.positive and one.relation == _NEVER for one in literals):
        return None
    if any(not one.positive and _implies(other, one.negated()) for one in literals for other in literals):
        return None
    others = {one: [other for other in literals if other != one] for one in literals if one.relation != _NEVER}
    return tuple([one for one in others if not any(_implies(other, one) for other in others[one])])


def _given(literal: Literal, others: list[Literal]) -> Literal:
    """Return `not b` for `not (a and b)`, if `a` is among the others."""
    join = literal.relation
    if literal.positive or type(join) is not Join or len(join.bodies) != 1 or None in literal.arguments:
        return literal
    if count_variables(join.bodies[0]) > join.arity:
        return literal
    parts = [part.on(*literal.arguments) for part in join.bodies[0]]
    if any(part.negated() in others for part in parts):
        return Literal(_NEVER, (), positive=False)
    left = [part for part in parts if part not in others]
    return left[0].negated() if len(left) == 1 else literal if left else Literal(_NEVER, ())


def _implies(first: Literal, second: Literal) -> bool:
    """Return whether the second literal holds wherever the first does, as `at(Car,_)` does with `at(Car,Place)`."""
    if first.relation != second.relation or first.positive != second.positive:
        return False
    particular, general = (first, second) if first.positive else (second, first)
    return all(one in (None, other) for one, other in zip(general.arguments, particular.arguments, strict=True))


def _literal(literal: Literal) -> Literal:
    relation = _relation(literal.relation)
    if isinstance(relation, Nearest) and not _bodies(relation.links):
        # Without links, only a step on to a target leads toward it.
        mover = [0] if relation.has_own_target else []
        relation = Join.of(
            range(relation.arity), [whole(relation.steps), relation.target.on(*mover, relation.arity - 1)]
        )
    if isinstance(relation, Join) and not _bodies(relation):
        return Literal(_NEVER, (), literal.positive)
    match relation:
        case Join(bodies=((only,),), note="") if type(relation) is Join and _only_renames(only, relation.arity):
            return replace(only.on(*literal.arguments), positive=literal.positive)
    return replace(literal, relation=relation)


def _only_renames(literal: Literal, arity: int) -> bool:
    """Return whether a helper with this one literal as its body is only another name for it."""
    return literal.positive and sorted([one for one in literal.arguments if one is not None]) == list(range(arity))


@lru_cache(maxsize=_CACHED)
def _relation(relation: Relation) -> Relation:
    """Tidy the parts of any kind of relation. One that never holds is kept, for `_literal` to drop."""
    if isinstance(relation, Join):
        if type(relation) is Join and not relation.note and Compound in map(type, relation.parts()):
            relation = replace(relation, name="")  # It only packs coordinates for a search, and can stand in that.
        bodies = _bodies(relation)
        return relation.with_bodies(range(relation.arity), *bodies) if bodies and all(bodies) else relation
    return replace(relation, **{name: _field(value) for name, value in asdict(relation).items()})


def _field(value: Any) -> Any:
    if isinstance(value, Literal):
        plainer = _literal(value)
        return plainer if plainer.variables == value.variables else value
    return _relation(value) if isinstance(value, Relation) else value


@lru_cache(maxsize=_CACHED)
def _bodies(join: Join) -> list[Body]:
    """Return the bodies that can hold, without those that only add literals to another."""
    bodies = _distinct([body for body in map(tidied, join.bodies) if body is not None])
    return [body for body in bodies if not any(set(other) < set(body) for other in bodies)]


def _distinct(bodies: Iterable[Body]) -> list[Body]:
    return list({frozenset(body): body for body in bodies}.values())
