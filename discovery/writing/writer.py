"""Writes rules, and the helpers that they read, as ASP. Each relation says how it is written."""

import re
import textwrap
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import deepcopy

from asprl.discovery.language.facts import defined_by, escaped, names_in
from asprl.discovery.language.joins import count_variables, is_inlinable, spelt_out
from asprl.discovery.language.relations import (
    Body,
    Literal,
    Predicate,
    Relation,
    Rule,
    Rules,
    closure,
    relations_of,
    variables_of,
    whole,
)
from asprl.discovery.worlds.effects import Hints
from asprl.discovery.worlds.translation import untranslated
from asprl.discovery.writing.names import LONGEST_NAME, Vocabulary
from asprl.terms import read_term, signature

WIDTH = 120
_INDENT = "    "
_RULE_LITERALS = 4
"""Helpers are spelt out in a rule for as long as its body has no more literals than this."""
_DECLARED = "% The facts and actions that it reads. A state may lack any of them."
_DEFINED = r"#defined (\S+/\d+)\."
_UNREAD = "ABCDEFGHIJKLMNOPQRST"
_GLUE = "\0"
"""It stands for a space at which no line may break."""

Test = tuple[str, Sequence[int]]
"""A built-in literal, such as `{} < {}`, and the variables for its places."""


class Writer:
    """The text of some rules. Making one names and writes their helpers, and `rule` then writes each rule."""

    def __init__(self, rules: Rules, words: Vocabulary, hints: Hints) -> None:
        self.words = deepcopy(words)
        self.hints = hints
        self.names: dict[Relation, str] = {}
        self.helpers: list[str] = []
        """The lines of the first paragraph."""
        self._rules = rules
        self._paragraphs: dict[Hashable, list[str]] = {"helpers": self.helpers}
        self._shared_names: dict[Hashable, str] = {}
        self._atoms: dict[Relation, str] = {}
        self.relations = relations = relations_of(rules)
        self._uses = Counter([part for relation in relations for part in relation.parts()])
        self._uses.update([literal.relation for rule in rules for literal in rule.conditions])
        read = [literal.relation for rule in rules for literal in self.body(rule)]
        needed = set(closure(read, lambda relation: relation.written_parts(self)))
        written = [relation for relation in relations if relation in needed]
        self.stems = Counter([relation.stem() for relation in written])
        """How many relations would like each name."""
        for relation in written:
            self.atom(relation)
        for relation in written:
            relation.write(self)

    # For those who write a program.

    def definitions(self) -> list[str]:
        """Return the paragraphs that define the helpers."""
        return ["\n".join(lines) for lines in self._paragraphs.values() if lines]

    def rule(self, rule: Rule, head: str, before: str = "", guard: str = "") -> str:
        """Return a rule's clause. `head` has `{}` for the action, and `guard` is a literal to start the body with."""
        action = Predicate("{}", 1) if rule.action == self.hints.move else rule.action
        body = self.body(rule)
        if guard:
            body = (whole(Predicate(escaped(guard), 0)), *body)
        names = self.rule_variables(rule)
        return self.clause(head.format(action.pattern), range(action.arity), body, before=before, named=names)

    def rule_variables(self, rule: Rule) -> dict[int, str]:
        """Name the variables of a rule's clause. Arguments that no condition reads are only letters, if several."""
        body = self.body(rule)
        if rule.action == self.hints.move:
            return self.words.variables(body, [0])
        own = range(rule.action.arity)
        unread = sorted(set(own) - variables_of(body[1:]))
        letters = dict(zip(unread, _UNREAD, strict=False)) if len(unread) > 1 else {}
        return self.words.variables(body, own, letters)

    def body(self, rule: Rule) -> Body:
        """Return the body of a rule's clause: the action, and then the conditions."""
        return self.inlined((whole(rule.action), *rule.conditions), _RULE_LITERALS)

    def declarations(self, blocks: Sequence[str], also: Iterable[str] = ()) -> list[str]:
        """Return a paragraph that declares what the rules and these building blocks read, unless those define it."""
        used = [*relations_of(self._rules), *[rule.action for rule in self._rules]]
        spelt = [literal.relation for relation in used for literal in self.spelt(whole(relation))]
        read = [relation for relation in spelt if isinstance(relation, Predicate) and not relation.constant]
        text = "\n".join(blocks)
        named = names_in(text)
        read += [p for p in self.words.predicates if p.words[0] in named and p.pattern.startswith(p.words[0])]
        defined = defined_by(text)
        atoms = [p.pattern.format(*["x"] * p.arity) for p in read if p.words[0] not in defined]
        signatures = sorted({*also, *[signature(read_term(atom)) for atom in atoms]})
        lines = _wrapped([f"#defined {name}." for name in signatures], " ", WIDTH)
        return ["\n".join([_DECLARED, *lines])] if lines else []

    # For relations, to write themselves.

    def atom(self, relation: Relation) -> str:
        """Return how the program spells a relation, with `{}` for each argument."""
        if relation not in self._atoms:
            self._atoms[relation] = relation.atom(self)
        return self._atoms[relation]

    def new_atom(self, relation: Relation, *options: str) -> str:
        """Give a relation the first of these names that is short and free, and return its atom."""
        short = [name for name in options if len(name) <= LONGEST_NAME] or options[-1:]
        name = self.names[relation] = self.words.new(*short)
        return f"{name}({','.join(['{}'] * relation.arity)})" if relation.arity else name

    def shared_name(self, key: Hashable, name: str) -> str:
        """Return a free name like this one, which is the same for all who ask with this key."""
        if (key, name) not in self._shared_names:
            self._shared_names[key, name] = self.words.new(name)
        return self._shared_names[key, name]

    def paragraph(self, key: Hashable, first_line: str) -> list[str]:
        """Return the lines of a paragraph, to append to. It is begun when its key is first used."""
        return self._paragraphs.setdefault(key, [first_line])

    def define(self, relation: Relation, bodies: Iterable[Body], note: str = "", heading: str = "") -> None:
        """Write one clause for each body, among the helpers or in the paragraph with this heading."""
        lines = self.paragraph(heading, f"% {heading}") if heading else self.helpers
        if note:
            lines.append(comment(note))
        lines += [self.clause(self.atom(relation), range(relation.arity), body) for body in bodies]

    def clause(
        self,
        head: str,
        arguments: Sequence[int],
        body: Body,
        *tests: Test,
        before: str = "",
        named: Mapping[int, str] | None = None,
    ) -> str:
        """Return `head :- body, tests.`, with `arguments` in the head's places. `before` starts the line."""
        names = self.words.variables(body, [*arguments, *[variable for _, own in tests for variable in own]], named)
        start = f"{head.format(*[names[a] for a in arguments])} :-"
        start = f"{before.rstrip()}\n{start}" if before and len(before + start) > WIDTH else before + start
        literals = [self.literal(part, names) for literal in body for part in self.spelt(literal)]
        literals += [test.format(*[names[variable] for variable in own]) for test, own in tests]
        literals[-1] += "."
        line = f"{start} {', '.join(literals)}"
        return line if len(line) <= WIDTH else f"{start}\n{indented(literals)}"

    def inlined(self, body: Body, most: int) -> Body:
        """Spell out the helpers that are used only here, while the body has at most so many literals."""
        result = body
        for literal in body:
            if is_inlinable(literal) and self._uses[literal.relation] == 1:
                position = result.index(literal)
                longer = (*result[:position], *spelt_out(literal, count_variables(result)), *result[position + 1 :])
                if len(longer) <= most:
                    result = longer
        return result

    def spelt(self, literal: Literal) -> Body:
        """Return a literal in the world's own words, without the agent's position where nothing reads that."""
        first, *position = untranslated(literal, self.hints.position)
        return first, *[here for here in position if here.variables]

    def literal(self, literal: Literal, names: dict[int, str]) -> str:
        """Return a literal's text, with these names for its variables."""
        arguments = ["_" if a is None else names[a] for a in literal.arguments]
        pattern = self.atom(literal.relation)
        if not literal.positive:
            pattern = pattern.replace("=", "!=", 1) if pattern.startswith("{} = ") else f"not {pattern}"
        return pattern.format(*arguments)


def without_declarations(text: str) -> tuple[str, list[str]]:
    """Return a text without the paragraph that `Writer.declarations` made, and the signatures in that."""
    paragraph = re.search(rf"{re.escape(_DECLARED)}(\s{_DEFINED})+", text)
    return (text.replace(paragraph[0], ""), re.findall(_DEFINED, paragraph[0])) if paragraph else (text, [])


def comment(text: str, ending: str = "") -> str:
    """Return a comment. Its `ending` is not split between lines."""
    text = f"{text} {ending.replace(' ', _GLUE)}"
    lines = textwrap.wrap(
        text, WIDTH, initial_indent="% ", subsequent_indent="%    ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(lines).replace(_GLUE, " ")


def indented(literals: Sequence[str]) -> str:
    """Return a body on lines of its own."""
    return "\n".join([_INDENT + line for line in _wrapped(literals, ", ", WIDTH - len(_INDENT) - 1)])


def _wrapped(items: Sequence[str], separator: str, width: int) -> list[str]:
    """Join the items into lines, which break only between them."""
    text = separator.join([item.replace(" ", _GLUE) for item in items])
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return [line.replace(_GLUE, " ") for line in lines]
