"""Small changes to a decision list."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from asprl.discovery.conditions.language import (
    Body,
    Join,
    Literal,
    Nearest,
    Reach,
    Rule,
    Rules,
    join,
    relations_of,
    whole,
)


def flattened(rules: Rules) -> Rules:
    """Return the same rules with helpers spelt out inside other helpers, so that each literal can go by itself."""
    return tuple([Rule(rule.action, tuple(dict.fromkeys(map(_flat, rule.conditions)))) for rule in rules])


def is_inlinable(literal: Literal) -> bool:
    """Helpers for goals keep their names, and a negation or a choice of bodies cannot be spelt out."""
    relation = literal.relation
    if not isinstance(relation, Join) or len(relation.bodies) > 1:
        return False
    return literal.positive and bool(relation.serves or not relation.name)


def spelt_out(literal: Literal, first_free: int) -> Body:
    """Return the body of a literal's helper, with its own variables numbered from `first_free`."""
    assert isinstance(literal.relation, Join)
    body = literal.relation.bodies[0]
    given = [*literal.arguments, *[None] * count_variables(body)]
    return tuple([part.on(*[first_free + i if a is None else a for i, a in enumerate(given)]) for part in body])


def count_variables(body: Body) -> int:
    return 1 + max([variable for literal in body for variable in literal.variables], default=-1)


def _flat(literal: Literal) -> Literal:
    relation = literal.relation
    match relation:
        case Reach():
            return replace(
                literal, relation=replace(relation, link=_flat(relation.link), target=_flat(relation.target))
            )
        case Nearest():
            return replace(literal, relation=_aimed(relation, _flat(relation.target)))
        case Join() if len(relation.bodies) == 1:
            body: Body = ()
            for part in map(_flat, relation.bodies[0]):
                free = count_variables(body + relation.bodies[0])
                body += spelt_out(part, free) if is_inlinable(part) else (part,)
            return _applied(literal, body)
    return literal


def _aimed(nearest: Nearest, target: Literal) -> Nearest:
    ordered = target.variables == tuple(sorted(target.variables))
    return replace(nearest, target=target if ordered else whole(join((0, 1), [target])))


def _applied(literal: Literal, body: Body) -> Literal:
    """Return the literal with another body for its helper, over the arguments that this body still uses."""
    old = literal.relation
    assert isinstance(old, Join)
    used = {variable for part in body for variable in part.variables}
    head = [i for i, argument in enumerate(literal.arguments) if i in used and argument is not None]
    if not old.serves and old.name:
        return literal
    new = join(head, body, name=old.name, serves=old.serves)
    arguments = tuple([literal.arguments[i] for i in head])
    only = new.bodies[0][0]
    if len(new.bodies[0]) == 1 and count_variables((only,)) <= len(head):
        return replace(only.on(*arguments), positive=only.positive == literal.positive)
    return Literal(new, arguments, literal.positive)


def simplifications(rules: Rules) -> Iterator[Rules]:
    """Yield the list without one rule or one condition."""
    for index in reversed(range(len(rules))):
        yield rules[:index] + rules[index + 1 :]
    for index, rule in enumerate(rules):
        for position in range(len(rule.conditions)):
            conditions = rule.conditions[:position] + rule.conditions[position + 1 :]
            yield (*rules[:index], Rule(rule.action, conditions), *rules[index + 1 :])


def plainer_helpers(rules: Rules) -> Iterator[Rules]:
    """Yield the list without one literal of a helper."""
    for literal in dict.fromkeys([literal for rule in rules for literal in rule.conditions]):
        for plainer in _plainer(literal):
            yield _changed(rules, lambda other: plainer if other == literal else other)  # noqa: B023
    for index, rule in enumerate(rules):
        for literal in filter(is_inlinable, rule.conditions):
            # A literal that only binds a variable in the helper is not needed in the rule, where the action does that.
            if count_variables(body := spelt_out(literal, rule.action.arity)) <= rule.action.arity:
                others = tuple([other for other in rule.conditions if other != literal])
                for position in range(len(body)):
                    plainer_rule = Rule(rule.action, (*others, *body[:position], *body[position + 1 :]))
                    yield (*rules[:index], plainer_rule, *rules[index + 1 :])
    for links in dict.fromkeys([r.links for r in relations_of(rules) if isinstance(r, Nearest)]):
        for index, body in enumerate(links.bodies):
            for rest in _shorter(body, range(links.arity)):
                bodies = (*links.bodies[:index], rest, *links.bodies[index + 1 :])
                yield _relinked(rules, links, join(range(links.arity), *bodies, name=links.name))


def _changed(rules: Rules, change: Callable[[Literal], Literal]) -> Rules:
    return tuple([Rule(rule.action, tuple(dict.fromkeys(map(change, rule.conditions)))) for rule in rules])


def _relinked(rules: Rules, old: Join, new: Join) -> Rules:
    def change(literal: Literal) -> Literal:
        if isinstance(literal.relation, Nearest) and literal.relation.links == old:
            return replace(literal, relation=replace(literal.relation, links=new))
        return literal

    return _changed(rules, change)


def _plainer(literal: Literal) -> Iterator[Literal]:
    """Yield the literal with a part of its helper left out or plainer."""
    relation = literal.relation
    match relation:
        case Nearest():
            target = relation.target
            for plainer in _plainer(target):
                if plainer.positive and max(target.variables) in plainer.variables:
                    own = plainer if len(plainer.variables) == 2 else plainer.on(0, 0)
                    yield replace(literal, relation=_aimed(relation, own))
        case Reach() if not relation.name:
            for plainer in _plainer(relation.target):
                if plainer.positive and plainer.variables:
                    yield replace(literal, relation=replace(relation, target=plainer))
        case Join() if is_inlinable(replace(literal, positive=True)):
            body = relation.bodies[0]
            yield from [_applied(literal, rest) for rest in _shorter(body, range(0))]
            for position, part in enumerate(body):
                for plainer in _plainer(part):
                    if _is_safe(changed := (*body[:position], plainer, *body[position + 1 :]), range(0)):
                        yield _applied(literal, changed)


def _shorter(body: Body, head: range) -> Iterator[Body]:
    for position in reversed(range(len(body))):
        if (rest := body[:position] + body[position + 1 :]) and _is_safe(rest, head):
            yield rest


def _is_safe(body: Body, head: range) -> bool:
    bound = {variable for literal in body if literal.positive for variable in literal.variables}
    return bound >= {*head, *[variable for literal in body for variable in literal.variables]}


def reorderings(rules: Rules) -> Iterator[Rules]:
    """Yield the list with one rule moved."""
    for index, rule in enumerate(rules):
        rest = rules[:index] + rules[index + 1 :]
        for place in range(len(rules)):
            if place not in (index, index - 1):
                yield (*rest[:place], rule, *rest[place:])
