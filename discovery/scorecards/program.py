"""The text of a discovered scorecard."""

from collections.abc import Sequence
from itertools import count

from asprl.discovery.language.facts import defined_by, names_in, readings
from asprl.discovery.language.relations import Atom, Body, variables_of, whole
from asprl.discovery.scorecards.lines import ANY_ACTION, Scorecard, ScoreLine
from asprl.discovery.scorecards.playing import Stage
from asprl.discovery.scorecards.sentences import Speaker
from asprl.discovery.scorecards.words import Lexicon
from asprl.discovery.worlds.effects import Hints, model_of
from asprl.discovery.worlds.given import applied
from asprl.discovery.writing.names import Vocabulary
from asprl.discovery.writing.writer import Writer, comment

_HEADER = "% Found by `asprl discover`. Each line gives actions points, and an action with the most is taken."
_NO_LINES = "% No line was found that beats chance.\ncPoints(Action,0,nothing) :- admissible(Action)."


def scorecard_text(scorecard: Scorecard, stages: Sequence[Stage], lexicon: Lexicon, host: str = "") -> str:
    """Return the program, with the lines of each action together and the weightiest first.

    `host` is the user's own text, which has the user's own lines.
    """
    found = [line for line in scorecard if not line.name]
    lines = sorted(found, key=lambda line: (line.action, -abs(scorecard[line])))
    hints = Hints(move=ANY_ACTION)
    words = Vocabulary(list(map(_atoms, stages)), model_of([], hints), [host])
    writer = Writer(tuple([line.rule for line in lines]), words, hints)
    speaker = Speaker(words, lexicon)
    taken = names_in(host) if "cPoints" in defined_by(host) else set()
    paragraphs = []
    for line in lines:
        points = scorecard[line]
        action = "{}" if line.action == ANY_ACTION else line.action.pattern
        worth = str(points) if line.factor is None else f"{points}*{{}}" + f"/{line.unit}" * (line.unit > 1)
        name = _name(line, taken)
        taken.add(name)
        why = applied(name, ["{}"] * len(line.each))
        arguments = [*range(line.action.arity), *([] if line.factor is None else [line.factor]), *line.each]
        body = _safe_body(line)
        sentence = speaker.sentence(line, points, words.variables(body, arguments))
        paragraphs.append(f"{comment(sentence)}\n{writer.clause(f'cPoints({action},{worth},{why})', arguments, body)}")
    if not (lines or "cPoints" in defined_by(host)):
        paragraphs.append(_NO_LINES)
    parts = [_HEADER, host.removeprefix(_HEADER).strip(), *writer.definitions(), *paragraphs]
    return "\n\n".join(filter(None, [*parts, *writer.declarations([host])])) + "\n"


def _atoms(stage: Stage) -> list[Atom]:
    """Return the facts and actions of a problem, which tell the types of their arguments."""
    simulation = stage.simulation
    facts, _ = simulation.facts(simulation.start(1))
    fixed = [(predicate, row) for predicate, rows in stage.fixed.items() for row in rows]
    return [*fixed, *[atom for fact in facts for atom in readings(fact, simulation.constants)]]


def _name(line: ScoreLine, taken: set[str]) -> str:
    """Name a line after the last of its narrowest conditions, which most often is what sets it apart."""
    stem = "always"
    if line.body:
        telling = min(reversed(line.body), key=lambda literal: literal.relation.arity)
        stem = ("" if telling.positive else "not_") + telling.relation.stem()
    numbered = (f"{stem}_{number}" for number in count(2))
    return next(name for name in numbered if name not in taken) if stem in taken else stem


def _safe_body(line: ScoreLine) -> Body:
    """The action itself is needed only where nothing else binds its arguments, or says that a variable is an action."""
    bound = variables_of([literal for literal in line.body if literal.positive])
    is_safe = line.body and line.action != ANY_ACTION and bound >= set(range(line.action.arity))
    return line.body if is_safe else (whole(line.action), *line.body)
