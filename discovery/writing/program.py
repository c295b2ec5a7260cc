"""The text of a discovered abstraction."""

import textwrap
from collections.abc import Sequence

from asprl.discovery.language.relations import Rules
from asprl.discovery.worlds.preparing import Prepared
from asprl.discovery.writing.building_blocks import paragraphs_for
from asprl.discovery.writing.names import Vocabulary
from asprl.discovery.writing.sentences import rule_in_words
from asprl.discovery.writing.writer import WIDTH, Writer, comment

OTHERWISE = "otherwise"
"""The label of states that no rule matches."""
ANY = "any"
"""Their one abstract action."""

_HEADER = "% Found by `asprl discover`. The first of the numbered rules that matches an action names the state."
_OTHERWISE = f"""\
% Where no rule matches, any action.
cState({OTHERWISE},#sup).  cStateCovers({OTHERWISE},()).  cActionRest({ANY}) :- cStateChoice({OTHERWISE}).

% A state offers the actions that its rule matches.
cActionCovers(Label,Action) :- cStateChoice(Label), cStateCovers(Label,Action), Label != {OTHERWISE}."""
_CHOICES = """\
% These states offer a later rule's actions as well. Either is safe, and the policy picks.
{facts}
cActionCovers(Other,Action) :- cStateChoice(Label), {also}(Label,Other), cStateCovers(Other,Action)."""


def labels_of(rules: Rules) -> list[str]:
    """Name each rule after its action, with a number where there are several."""
    stems = ["_".join(rule.action.words) for rule in rules]
    labels: list[str] = []
    for stem in stems:
        if stems.count(stem) == 1 and stem not in (OTHERWISE, "gutter"):
            labels.append(stem)
        else:
            numbered = [f"{stem}_{number}" for number in range(1, 2 * len(rules) + 1)]
            labels.append(next(label for label in numbered if label not in labels and label not in stems))
    return labels


def program_text(
    rules: Rules,
    fired: Sequence[int],
    choices: Sequence[tuple[int, int]],
    words: Vocabulary,
    world: Prepared,
) -> str:
    """Return the program of a decision list.

    `fired` says how often each rule decides. In each of `choices`, the first rule's state offers the second's actions.
    """
    writer = Writer(rules, words, world.hints)
    labels = labels_of(rules)
    paragraphs = writer.definitions()
    for number, (rule, label, count) in enumerate(zip(rules, labels, fired, strict=True), 1):
        note = comment(f"{number}. {rule_in_words(rule, writer)}", f"{_how_often(count, sum(fired))}.")
        clause = writer.rule(rule, f"cStateCovers({label},{{}})", before=f"cState({label},{number}).  ")
        paragraphs.append(f"{note}\n{clause}")
    paragraphs.append(_OTHERWISE)
    if choices:
        also = writer.words.new("also")
        facts = " ".join([f"{also}({labels[first]},{labels[second]})." for first, second in choices])
        paragraphs.append(_CHOICES.format(facts=textwrap.fill(facts, WIDTH), also=also))
    blocks = paragraphs_for("\n".join(paragraphs), world.given)
    return "\n\n".join([_HEADER, *blocks, *paragraphs, *writer.declarations(blocks)]) + "\n"


def _how_often(count: int, steps: int) -> str:
    if not count:
        return "For states that no training problem led to"
    return f"{count / steps:.0%} of steps" if count / steps >= 0.005 else "Under 1% of steps"
