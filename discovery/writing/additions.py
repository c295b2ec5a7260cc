"""The text that adds a decision list to someone's own program, as one more abstract action."""

from asprl.discovery.language.relations import Rules
from asprl.discovery.worlds.preparing import Prepared
from asprl.discovery.writing.building_blocks import paragraphs_for
from asprl.discovery.writing.names import Vocabulary
from asprl.discovery.writing.sentences import rule_in_words
from asprl.discovery.writing.tidying import tidied_rule
from asprl.discovery.writing.writer import Writer, comment

_OFFER = """\
% The first of the numbered rules that matches offers its actions, as one more abstract action.
{covers}({action},Action) :- {predicate}(First,Action), First = #min {{ N : {predicate}(N,_) }}."""


class AddedRules:
    """Rules that leave a program's labels as they are. `covers` is what the program calls cActionCovers."""

    def __init__(self, rules: Rules, words: Vocabulary, world: Prepared, covers: str) -> None:
        self.rules = rules
        self._words = words
        self._world = world
        self._covers = covers
        rules = tuple([tidied_rule(rule) or rule for rule in rules])
        writer = Writer(rules, words, world.hints)
        self.predicate = writer.words.new("advice")
        """It holds of a rule's number, from 1, and each action that the rule matches."""
        self.action = writer.words.new("advised")
        """The abstract action."""
        self.clauses = [writer.rule(rule, f"{self.predicate}({n},{{}})") for n, rule in enumerate(rules, 1)]
        paragraphs = writer.definitions()
        for number, (rule, clause) in enumerate(zip(rules, self.clauses, strict=True), 1):
            paragraphs.append(comment(f"{number}. {rule_in_words(rule, writer)}") + f"\n{clause}")
        paragraphs.append(_OFFER.format(covers=covers, action=self.action, predicate=self.predicate))
        blocks = paragraphs_for("\n".join(paragraphs), world.given)
        self.text = "\n\n".join([*blocks, *paragraphs, *writer.declarations(blocks)])

    def only(self, indices: list[int]) -> "AddedRules":
        """Return it with only these rules."""
        return AddedRules(tuple([self.rules[index] for index in indices]), self._words, self._world, self._covers)
