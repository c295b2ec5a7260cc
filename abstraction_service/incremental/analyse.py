"""Stage 2: split a program into units, in an order in which each reads only what earlier ones derive.

Dependencies are between rules, by matching heads with body atoms. Between predicates, most abstractions
would look unstratified. A unit is either joins, which Python evaluates, or a core, which clingo solves.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from asprl.abstraction_service.incremental.clock import Unsupported
from asprl.abstraction_service.incremental.decision_list import ranking_of
from asprl.abstraction_service.incremental.patterns import SLOT, Pattern, overlap, pattern_of
from asprl.abstraction_service.incremental.plan import check_feasible
from asprl.abstraction_service.incremental.read import Compute, JoinClause, Lookup, clause_of, specialised
from asprl.abstraction_service.incremental.stages import stage_column
from asprl.abstraction_service.syntax import (
    Aggregate,
    Atom,
    Conditional,
    Rule,
    Statement,
    Syntax,
    Variable,
    atoms_in,
)
from asprl.terms import show, signature

MOST_RULES = 2000  # The analysis is quadratic in them at worst.
_MOST_CORES = 15  # Each is a nested loop in the generated code.


@dataclass(eq=False)
class RuleNode:
    """A rule in the dependency graph."""

    text: str
    line: int
    rules: tuple[Rule, ...]
    clause: JoinClause | None
    reason: str = ""
    """Why it goes to clingo, if it does."""
    stage: int | None = None
    """The column that orders its rows, if it is recursive through negation."""
    picks_first: bool = False
    """Whether it is the choice of a `Ranking`, which has no clause."""
    is_endless: bool = False
    """Whether it counts upwards with nothing to stop it. It is run even if unread, to fail as it does in clingo."""

    def __post_init__(self) -> None:
        self.kind = self.rules[0].kind
        self.heads = [pattern_of(head.term, SLOT) for rule in self.rules for head in rule.heads]
        self.reads = list(dict.fromkeys(pattern for rule in self.rules for pattern in _reads(rule)))


@dataclass(eq=False)
class Unit:
    nodes: list[RuleNode]

    def __post_init__(self) -> None:
        self.is_core = any(node.reason for node in self.nodes)
        self.optimises = any(node.kind == "weak" for node in self.nodes)
        self.clauses = [node.clause for node in self.nodes if node.clause]

    def derives(self, pattern: Pattern) -> bool:
        return any(overlap(head, pattern) for node in self.nodes for head in node.heads)


Graph = dict[RuleNode, set[RuleNode]]
"""For each rule, those that it depends on."""


def analyse(text: str, syntax: Syntax, shown: list[Pattern]) -> tuple[list[Unit], tuple[str, ...]]:
    """Return the units, and the signatures that they assume no state to have.

    Raise `Unsupported` if the program must go to clingo whole.
    """
    if syntax.directives:
        raise Unsupported(f"it uses {syntax.directives[0][0]}")
    if sum(len(statement.rules) for statement in syntax.statements) > MOST_RULES:
        raise Unsupported(f"it has more than {MOST_RULES:,} rules")
    if ranking := ranking_of(text, syntax):
        choice = RuleNode("", ranking.choice.heads[0].line, (ranking.choice,), None, picks_first=True)
        units = _units([*ranking.statements, *_consistency(syntax)], shown, [choice])
        if all(len(unit.nodes) == 1 for unit in units if choice in unit.nodes):
            return units, ranking.closed
    return _units([*syntax.statements, *_consistency(syntax)], shown, []), ()


def rule_sources(nodes: list[RuleNode]) -> Callable[[Pattern], set[RuleNode]]:
    """Return the function from a pattern to the rules that may derive it."""
    by_predicate = defaultdict(list)
    for node in nodes:
        for head in node.heads:
            by_predicate[signature(head)].append((head, node))

    @cache
    def sources(pattern: Pattern) -> set[RuleNode]:
        return {node for head, node in by_predicate[signature(pattern)] if overlap(head, pattern)}

    return sources


def _units(statements: list[Statement], shown: list[Pattern], others: list[RuleNode]) -> list[Unit]:
    nodes = [*(node for statement in statements for node in _nodes(statement)), *others]
    sources = rule_sources(nodes)
    graph = {node: {source for pattern in node.reads for source in sources(pattern)} for node in nodes}
    upstream = closure(graph)
    for node in nodes:
        if node.clause is None:
            continue
        node.is_endless = node in graph[node] and _counts_freely(node.clause)
        tested = (sources(lookup.pattern) for lookup, monotone in node.clause.lookups() if not monotone)
        if any(node in upstream[source] for source in set().union(*tested)):
            alone = not any(node in upstream[other] for other in upstream[node] - {node})
            node.stage = stage_column(node.clause) if alone else None
            if node.stage is None:
                node.reason = "it depends on itself through negation or an aggregate"
    _join_constraints_to_guesses(graph, upstream)
    upstream = closure(graph)

    # A rule that feeds no output may still leave the program without an answer set.
    roots = [node for node in graph if node.reason or node.kind == "constraint" or node.is_endless]
    needed = set().union(*(upstream[node] for node in (*roots, *(s for p in shown for s in sources(p)))))
    units = _in_order([node for node in graph if node in needed], upstream)
    if sum(unit.is_core for unit in units) > _MOST_CORES:
        raise Unsupported(f"more than {_MOST_CORES} separate parts of it need clingo")
    return units


def _nodes(statement: Statement) -> list[RuleNode]:
    rules = statement.rules
    try:
        if rules[0].text != statement.text and any(isinstance(part, Conditional) for part in rules[0].body):
            raise Unsupported("it has both a pool and a conditional literal")
        rules = tuple(map(specialised, rules))
        clauses = list(map(clause_of, rules))
        for clause in clauses:
            check_feasible(clause.goals, clause.head)
    except Unsupported as reason:
        return [RuleNode(statement.text, statement.line, statement.rules, None, str(reason))]
    return [RuleNode(rule.text, statement.line, (rule,), clause) for rule, clause in zip(rules, clauses, strict=True)]


def _counts_freely(clause: JoinClause) -> bool:
    """Return whether a recursive clause has only its own rows, ground atoms and sums in its body."""
    lookups = [goal for goal in clause.goals if isinstance(goal, Lookup)]
    sums = [goal for goal in clause.goals if isinstance(goal, Compute) and goal.operator in ("+", "-")]
    return bool(sums) and len(lookups) + len(sums) == len(clause.goals) and sum(bool(g.slots) for g in lookups) == 1


def _reads(rule: Rule) -> Iterator[Pattern]:
    for literal in rule.body:
        # Braces count atoms, so there even an anonymous argument tells them apart.
        counted = [element.literal for element in literal.counted] if isinstance(literal, Aggregate) else []
        for atom in atoms_in(literal):
            yield pattern_of(atom.term, SLOT) if atom in counted else pattern_of(atom.term)


def negated_predicates(syntax: Syntax) -> set[str]:
    """Return the signatures under classical negation that the program mentions, without the sign."""
    names = {signature(atom.term) for atom in (*syntax.heads(), *syntax.reads())}
    return {name[1:] for name in names if name[0] == "-"}


def _consistency(syntax: Syntax) -> Iterator[Statement]:
    """Yield the constraint that classical negation implies: `:- p(X), -p(X).`"""
    for negated in sorted(negated_predicates(syntax)):
        name, arity = negated.split("/")
        letters = [f"X{i}" for i in range(int(arity))]
        names = (name, f"-{name}")
        body = tuple(Atom((n, *map(Variable, letters)) if letters else n, 0) for n in names)
        text = f":- {', '.join(show((n, *letters) if letters else n) for n in names)}."
        yield Statement(text, 0, (Rule("constraint", (), body, text),))


def _join_constraints_to_guesses(graph: Graph, upstream: Graph) -> None:
    """Make guesses depend on what tests them, so that clingo prunes and optimises them in one core."""
    guesses = {node for node in graph if node.reason and node.heads}
    weak = [node for node in graph if node.kind == "weak"]
    for node in graph:
        if not node.heads and node.kind != "weak":
            tested = guesses & upstream[node]
            for guess in tested:
                if not any(guess in upstream[later] and later not in upstream[guess] for later in tested):
                    graph[guess].add(node)
    # Optimisation is global: all weak constraints, and every guess below them, are one core.
    optimised = guesses & set().union(*(upstream[node] for node in weak))
    for node in (*weak, *optimised):
        graph[node].update(weak)
    while optimised and (below := guesses & closure(graph)[weak[0]] - optimised):
        optimised |= below
        for node in below:
            graph[node].update(weak)
    if not optimised:
        for node in weak:
            del graph[node]


def closure(graph: Graph) -> Graph:
    """For each rule, itself and all that it depends on, however indirectly."""
    found: Graph = {}
    for start in graph:
        seen, queue = {start}, [start]
        for node in queue:
            if node in found:
                seen |= found[node]
            else:
                queue += graph[node] - seen
                seen |= graph[node]
        found[start] = seen
    return found


def _in_order(nodes: list[RuleNode], upstream: Graph) -> list[Unit]:
    """Group rules that depend on each other. What needs no core comes first, and then the optimising core."""
    groups = defaultdict(list)
    for node in nodes:
        groups[frozenset(upstream[node])].append(node)
    first = next((upstream[node] for node in nodes if node.kind == "weak"), set())

    def rank(below: frozenset[RuleNode]) -> tuple[bool, bool, int]:
        return any(node.reason for node in below), not below <= first, len(below)

    return [Unit(groups[below]) for below in sorted(groups, key=rank)]
