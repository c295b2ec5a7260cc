"""The checks that need only the text of a world in ASP."""

from collections.abc import Collection, Iterator

from asprl.abstraction_service.incremental.patterns import overlap, pattern_of
from asprl.abstraction_service.syntax import Atom, Expression, Syntax, parse, written
from asprl.environment import asp_world
from asprl.environment.identity import ASP_WORLDS, Identity
from asprl.errors import nearest
from asprl.experiments.launch.lint import Finding, lint_names
from asprl.programs import position, read_program
from asprl.terms import signature


def lint_world(world: Identity, predicates: Collection[str]) -> list[Finding]:
    """`predicates` are those of the world's facts and actions. Other kinds of world have no findings."""
    if world.kind != "asp" or not (path := world.path or ASP_WORLDS[world.source]).exists():
        return []
    text = read_program(path)
    syntax = parse(text)
    findings = list(lint_names(text, syntax, [*predicates, *asp_world.GIVEN], asp_world.READ))
    findings += [
        Finding("fault", position(text, atom.line), message) for atom, message in _never_true(syntax, predicates)
    ]
    if not any(head.term == "success" for head in syntax.heads()):
        findings.append(Finding("note", position(text, 2), "no rule derives success, so no episode reaches a goal."))
    return list(dict.fromkeys(findings))


def _never_true(syntax: Syntax, predicates: Collection[str]) -> Iterator[tuple[Atom, str]]:
    """Yield the atoms that are read where the world is never given them."""
    derived = {signature(head.term) for head in syntax.heads()}
    actions = _arguments(syntax, "admissible")
    facts = {signature(fact) for name in ("start", "fixed", "next") for fact in _arguments(syntax, name)}
    only_actions = set(map(signature, actions)) - facts - derived
    for rule in (rule for statement in syntax.statements for rule in statement.rules):
        heads = {signature(head.term).partition("/")[0] for head in rule.heads}
        for atom in rule.reads():
            name, term = signature(atom.term), atom.term
            if name in only_actions:
                yield atom, f"in a world, the action taken is does({written(term)}), not {written(term)}."
            elif name == "does/1" and isinstance(term, tuple):
                if not any(overlap(pattern_of(term[1]), pattern_of(action)) for action in actions):
                    hint = nearest(written(term[1]), list(map(written, actions)))
                    yield atom, f"no rule makes {written(term[1])} admissible.{hint}"
            elif heads & {"start", "fixed"} and name in predicates and name not in derived:
                yield atom, f"no fact of a state, fixed or not, is there yet while starting, and so neither is {name}."
            elif "reward" in heads and term in ("success", "terminal") and not atom.negations:
                yield atom, f"no action is taken once {term} holds, so this is never paid. Use bonus(R)."


def _arguments(syntax: Syntax, name: str) -> list[Expression]:
    return [h.term[1] for h in syntax.heads() if isinstance(h.term, tuple) and signature(h.term) == f"{name}/1"]
