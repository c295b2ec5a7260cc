"""Small changes to a decision list."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from asprl.discovery.conditions.goals import Unmet
from asprl.discovery.conditions.paths import Nearest
from asprl.discovery.language.joins import Join, connected, count_variables, is_inlinable, spelt_out
from asprl.discovery.language.relations import Body, Literal, Rule, Rules, relations_of, variables_of
from asprl.discovery.refining.advice import Options
from asprl.discovery.tuning import TUNING


def flattened(rules: Rules) -> Rules:
    """Return the same rules with helpers spelt out inside other helpers, so that each literal can go by itself."""
    return _replaced(rules, {literal: literal.flattened() for literal in _conditions(rules)})


def simplifications(rules: Rules) -> Iterator[Rules]:
    """Yield the list without one rule or one condition."""
    for index in reversed(range(len(rules))):
        yield rules[:index] + rules[index + 1 :]
    for index, rule in enumerate(rules):
        for position in range(len(rule.conditions)):
            conditions = rule.conditions[:position] + rule.conditions[position + 1 :]
            yield (*rules[:index], Rule(rule.action, conditions), *rules[index + 1 :])


def reorderings(rules: Rules) -> Iterator[Rules]:
    """Yield the list with one rule moved."""
    for index, rule in enumerate(rules):
        rest = rules[:index] + rules[index + 1 :]
        for place in range(len(rules)):
            if place not in (index, index - 1):
                yield (*rest[:place], rule, *rest[place:])


def openings(rules: Rules, options: Options) -> Iterator[Rules]:
    """Yield the list with a first rule for an action that it never takes, which may only pay in large problems."""
    taken = {rule.action for rule in rules}
    for action, literals in options.items():
        if action not in taken:
            yield from [(Rule(action, (literal,)), *rules) for _, literal in literals[: TUNING.opening_conditions]]


def plainer_helpers(rules: Rules) -> Iterator[Rules]:
    """Yield the list without one literal of a helper, unless that tied it to a goal.

    In small problems nearly every object serves some goal, so such a tie seems to make no difference.
    """
    ties = _goal_ties(rules)
    return (plainer for plainer in _without_a_literal(rules) if _goal_ties(plainer) >= ties)


def _goal_ties(rules: Rules) -> int:
    return sum([_ties_in(rule.conditions, rule.action.arity) for rule in rules])


def _ties_in(body: Body, arity: int) -> int:
    """Return how many arguments of unmet goals are linked to the body's own arguments, here and in its helpers."""
    ties = 0
    for literal in body:
        match literal.relation:
            case Unmet():
                others = [other for other in body if other != literal]
                linked = [{one, *variables_of(connected(others, {one}))} for one in literal.variables]
                ties += sum([min(variables) < arity for variables in linked])
            case Nearest(target=target):
                ties += _ties_in((target,), count_variables((target,)))
            case Join(bodies=bodies) as join:
                ties += sum([_ties_in(own, join.arity) for own in bodies])
    return ties


def _without_a_literal(rules: Rules) -> Iterator[Rules]:
    conditions = _conditions(rules)
    for literal in conditions:
        for plainer in literal.plainer():
            yield _replaced(rules, {literal: plainer})
    for index, rule in enumerate(rules):
        for plainer_rule in _with_part_of_a_helper(rule):
            yield (*rules[:index], plainer_rule, *rules[index + 1 :])
    relations = relations_of(rules)
    for kind in dict.fromkeys([type(relation) for relation in relations]):
        for changes in kind.plainer_together([relation for relation in relations if type(relation) is kind]):
            changed = [literal for literal in conditions if literal.relation in changes]
            yield _replaced(rules, {old: replace(old, relation=changes[old.relation]) for old in changed})


def _with_part_of_a_helper(rule: Rule) -> Iterator[Rule]:
    """Yield the rule with a helper spelt out, but for one literal, which may only have bound what the action binds."""
    for literal in filter(is_inlinable, rule.conditions):
        body = spelt_out(literal, rule.action.arity)
        if count_variables(body) <= rule.action.arity:
            others = [other for other in rule.conditions if other != literal]
            for position in range(len(body)):
                yield Rule(rule.action, (*others, *body[:position], *body[position + 1 :]))


def _conditions(rules: Rules) -> list[Literal]:
    return list(dict.fromkeys([literal for rule in rules for literal in rule.conditions]))


def _replaced(rules: Rules, changes: Mapping[Literal, Literal]) -> Rules:
    def changed(rule: Rule) -> Rule:
        conditions = [changes.get(literal, literal) for literal in rule.conditions]
        return Rule(rule.action, tuple(dict.fromkeys(conditions)))

    return tuple(map(changed, rules))
