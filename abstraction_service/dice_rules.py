"""The rules that list a step's dice, written from the world's own.

A plain die picks one of its `chance` atoms:

    1 { chance(fails(M),R); chance(lasts(M),100-R) } 1 :- risk(M,R).

    die((7,M,R)) :- risk(M,R).
    side((7,M,R),fails(M),R,())     :- die((7,M,R)).
    side((7,M,R),lasts(M),100-R,()) :- die((7,M,R)).

Any other guesses an atom, or none, which is written `()`. Its weights follow by rules, which are applied to each
option alone. `gives(Die,Option,Atom)` says what an option makes true, and `decides(Die,Atom)` what depends on a die:

    chance(fails(M),R) :- fails(M), risk(M,R).

    gives(D,O,chance(fails(M),R)) :- gives(D,O,fails(M)), risk(M,R).
    decides(D,chance(fails(M),R)) :- decides(D,fails(M)), risk(M,R).
"""

from collections.abc import Iterator
from enum import Enum, auto

from clingo import ast

from asprl.abstraction_service.syntax import ANONYMOUS, Aggregate, Atom, Conditional, Rule, variables
from asprl.abstraction_service.wraps import outer_terms
from asprl.reserved import DIE, NO_DICE, SIDE
from asprl.terms import show, signature

_INSTANCE, _FREE, _OPTION = "__asprl_instance", "__asprl_free", "__asprl_option"
_GIVES, _DECIDES = "__asprl_gives", "__asprl_decides"
COMMON = f"""
{DIE}(A) :- {_FREE}(A).
{_OPTION}(A,A) :- {_FREE}(A).
{_OPTION}(A,()) :- {_FREE}(A).
{_GIVES}(D,A,A) :- {_OPTION}(D,A).
{_DECIDES}(D,A) :- {_OPTION}(D,A).
{SIDE}(D,N,W,O) :- {_GIVES}(D,O,chance(N,W)).
{NO_DICE}(here) :- {_OPTION}(D,O), #count {{ N,W : {_GIVES}(D,O,chance(N,W)) }} != 1.
"""


class _Picks(Enum):
    ONE = auto()
    AT_MOST_ONE = auto()
    ANY = auto()
    """Each atom is then a die of its own."""


_Operator = ast.ComparisonOperator
_BY_BOUNDS: dict[tuple[tuple[int, object], ...], _Picks] = {
    (): _Picks.ANY,
    ((_Operator.Equal, 1),): _Picks.ONE,
    ((_Operator.LessEqual, 1), (_Operator.LessEqual, 1)): _Picks.ONE,
    ((_Operator.GreaterEqual, 1),): _Picks.AT_MOST_ONE,
    ((_Operator.LessEqual, 0), (_Operator.LessEqual, 1)): _Picks.AT_MOST_ONE,
}
"""clingo's trees have a single bound on the left, as in `1 >= { ... }`."""


def is_die(rule: Rule) -> bool:
    return _picks(rule) is not None


def is_plain(die: Rule) -> bool:
    return _picks(die) is _Picks.ONE and all(signature(head.term) == "chance/2" for head in die.heads)


def can_weigh(rule: Rule, place: int) -> bool:
    """Return whether `of_weigher` can take a rule whose literal at this place alone depends on a die."""
    literal = rule.body[place]
    is_atom = isinstance(literal, Atom) and literal.negations < 2
    return is_atom and ".." not in str(_tree(rule.text).body[place]) and not _has_conditional(rule)


def of_die(rule: Rule, number: tuple[int, ...]) -> Iterator[str]:
    tree, picks = _tree(rule.text), _picks(rule)
    shared = {variable for literal in rule.body for variable in variables(outer_terms(literal))} - {ANONYMOUS}
    die = show(("", *number, *sorted(variable.name for variable in shared)))
    instance = f"{_INSTANCE if picks is _Picks.ANY else DIE}({die})"
    yield _rule(instance, *tree.body)
    for element in tree.head.elements:
        atom = element.literal.atom.symbol
        if is_plain(rule):
            head = f"{SIDE}({die},{atom.arguments[0]},{atom.arguments[1]},())"
        else:
            head = f"{_FREE}({atom})" if picks is _Picks.ANY else f"{_OPTION}({die},{atom})"
        yield _rule(head, instance, *element.condition)
    if picks is _Picks.AT_MOST_ONE:
        yield _rule(f"{_OPTION}({die},())", instance)


def of_weigher(rule: Rule, place: int) -> Iterator[str]:
    tree = _tree(rule.text)
    others = list(tree.body)
    literal = others.pop(place)
    decides, gives = f"{_DECIDES}(__D,{literal.atom})", f"{_GIVES}(__D,__O,{literal.atom})"
    yield _rule(f"{_DECIDES}(__D,{tree.head})", decides, *others)
    if literal.sign:
        yield _rule(f"{_GIVES}(__D,__O,{tree.head})", decides, f"{_OPTION}(__D,__O)", f"not {gives}", *others)
        yield _rule(f"{NO_DICE}(here)", f"#count {{ __D : {decides} }} != 1", *others)
    else:
        yield _rule(f"{_GIVES}(__D,__O,{tree.head})", gives, *others)


def refusal_of(rule: str) -> str:
    """Return the rule by which a step in which this one applies is more than a throw of dice."""
    return _rule(f"{NO_DICE}(here)", *_tree(rule).body)


def _picks(rule: Rule) -> _Picks | None:
    if rule.kind != "guess" or not rule.heads or _has_conditional(rule):
        return None
    choice = rule.body[-1]
    assert isinstance(choice, Aggregate)
    head = _tree(rule.text).head
    if len(choice.counted) != len(rule.heads):
        return None
    if head.ast_type == ast.ASTType.Disjunction:
        return None if ".." in str(head) else _Picks.ONE  # An interval would make several rules of it.
    if head.ast_type != ast.ASTType.Aggregate:
        return None
    operators = [guard.comparison for guard in (head.left_guard, head.right_guard) if guard]
    return _BY_BOUNDS.get(tuple(zip(operators, rule.terms, strict=True)))


def _has_conditional(rule: Rule) -> bool:
    """clingo expands a pool in a conditional literal otherwise than its syntax trees do."""
    return any(isinstance(literal, Conditional) for literal in rule.body)


def _rule(head: str, *body: object) -> str:
    return f"{head} :- {'; '.join(map(str, body)) or '#true'}."


def _tree(rule: str) -> ast.AST:
    nodes: list[ast.AST] = []
    ast.parse_string(rule, nodes.append)
    return nodes[-1]
