"""The text of a discovered abstraction."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

from asprl.discovery.conditions.language import (
    Body,
    Join,
    Literal,
    Nearest,
    Predicate,
    Reach,
    Relation,
    Rule,
    Rules,
    parts,
    relations_of,
    whole,
)
from asprl.discovery.refining.editing import count_variables, is_inlinable, spelt_out
from asprl.discovery.worlds.preparing import Prepared
from asprl.discovery.worlds.translation import untranslated
from asprl.discovery.writing.building_blocks import defined_by, paragraphs_for
from asprl.discovery.writing.names import Vocabulary, names_in, stem, target_stem
from asprl.terms import read_term, signature

OTHERWISE, ANY = "otherwise", "any"
"""The label of states that no rule matches, and their one abstract action."""
_WIDTH = 120
_MAX_INLINED = 4

_HEADER = "% Found by `asprl discover`. The first of the numbered rules that matches an action names the state."
_OTHERWISE = f"""\
% Where no rule matches, any action.
cState({OTHERWISE},#sup).  cStateCovers({OTHERWISE},()).  cActionRest({ANY}) :- cStateChoice({OTHERWISE}).

% A state offers the actions that its rule matches.
cActionCovers(Label,Action) :- cStateChoice(Label), cStateCovers(Label,Action), Label != {OTHERWISE}."""
_SEARCH = """\
% A breadth-first search, back from each kind of target that no step reaches at once.
{places}(N) :- N = #count {{ Place : {linked} }}.
{next_to}(T) :- {step}({mover}Place), {target}(T,{own}Place).
{distance}(T,{own}Place,0) :- {target}(T,{own}Place), not {next_to}(T).
{distance}(T,{own}From,D+1) :- {distance}(T,{own}To,D), {link}({linker}From,To), {places}(N), D < N,
{unvisited}.
{least}(T,D) :- {distance}(T,{anyone}_,0), D = #min {{ E : {step}({mover}To), {distance}(T,{own}To,E) }}.
{toward}(T,{mover}To) :- {step}({mover}To), {target}(T,{own}To).
{toward}(T,{mover}To) :- {step}({mover}To), {distance}(T,{own}To,D), {least}(T,D)."""


class Search(NamedTuple):
    """Conditions that agree in these share one search."""

    steps: Join
    links: Join
    by_mover: bool

    @classmethod
    def of(cls, nearest: Nearest) -> "Search":
        return cls(nearest.steps, nearest.links, nearest.by_mover)


def labels_of(rules: Rules) -> list[str]:
    """Name each rule after its action, with a number where there are several."""
    stems = ["_".join(rule.action.words) for rule in rules]
    labels: list[str] = []
    for name in stems:
        plain = stems.count(name) == 1 and name not in (OTHERWISE, "gutter")
        options = [name] if plain else [f"{name}_{number}" for number in range(1, 2 * len(rules) + 1)]
        labels.append(next(o for o in options if o not in labels and (plain or o not in stems)))
    return labels


def program_text(
    rules: Rules,
    fired: Sequence[int],
    choices: Sequence[tuple[int, int]],
    words: Vocabulary,
    world: Prepared,
) -> str:
    """`fired` says how often each rule decides. In a choice, the first rule's state offers the second's actions."""
    writer, labels = _Writer(rules, deepcopy(words), world), labels_of(rules)
    paragraphs = writer.helpers()
    for number, (rule, label, count) in enumerate(zip(rules, labels, fired, strict=True), 1):
        paragraphs.append(writer.rule(rule, label, number, count / max(1, sum(fired))))
    paragraphs.append(_OTHERWISE)
    if choices:
        also = writer.words.new("also")
        facts = " ".join([f"{also}({labels[first]},{labels[second]})." for first, second in choices])
        paragraphs.append(
            "% These states offer a later rule's actions as well. Either is safe, and the policy picks.\n"
            f"{textwrap.fill(facts, _WIDTH)}\n"
            f"cActionCovers(Other,Action) :- cStateChoice(Label), {also}(Label,Other), cStateCovers(Other,Action)."
        )
    blocks = paragraphs_for("\n".join(paragraphs), world.given)
    return "\n\n".join([_HEADER, *blocks, *paragraphs, *writer.inputs(blocks)]) + "\n"


class _Writer:
    def __init__(self, rules: Rules, words: Vocabulary, world: Prepared) -> None:
        self.words, self.rules, self.world = words, rules, world
        self.relations = relations_of(rules)
        self.uses = Counter([part for relation in self.relations for part in parts(relation)])
        self.uses.update([literal.relation for rule in rules for literal in rule.conditions])
        self.bodies = {rule: self._inlined((whole(rule.action), *rule.conditions)) for rule in rules}
        self.targets = {r: self._target(r) for r in self.relations if isinstance(r, Nearest)}
        written = {literal.relation for body in [*self.bodies.values(), *self.targets.values()] for literal in body}
        for relation in reversed(self.relations):
            if relation in written:
                written.update([relation.steps, relation.links] if isinstance(relation, Nearest) else parts(relation))
        self.defined = [r for r in self.relations if r in written and isinstance(r, Join | Reach)]
        stems = Counter(map(stem, self.defined))
        self.names: dict[Relation, str] = {}
        for relation in self.defined:
            serves = relation.serves if isinstance(relation, Join) and stems[stem(relation)] > 1 else ""
            name = f"{stem(relation)}_for_{serves}" if serves else stem(relation)
            self.names[relation] = words.new(name, *([f"{name}_given_{stem(parts(relation)[-1])}"] if serves else []))
        self.searches: dict[Search, dict[str, str]] = {}
        kinds = Counter[str]()
        for nearest in self.targets:
            if (search := Search.of(nearest)) not in self.searches:
                own = ("places", "next_to", "target", "distance", "least", "toward")
                self.searches[search] = {name: words.new(name) for name in own}
            kinds[kind := target_stem(nearest)] += 1
            self.names[nearest] = kind if kinds[kind] == 1 else f"{kind}_{kinds[kind]}"

    def _inlined(self, body: Body, most: int = _MAX_INLINED) -> Body:
        """Spell out the helpers that are used only here, while the body stays short."""
        result = body
        for literal in body:
            if is_inlinable(literal) and self.uses[literal.relation] == 1:
                position = result.index(literal)
                longer = (*result[:position], *spelt_out(literal, count_variables(result)), *result[position + 1 :])
                result = longer if len(longer) <= most else result
        return result

    def _target(self, nearest: Nearest) -> Body:
        """Return the body for a target, over the mover (0) and the place (1)."""
        target = nearest.target if len(nearest.target.variables) == 2 else nearest.target.on(1)
        needs_mover = Search.of(nearest).by_mover and 0 not in target.variables
        return self._inlined((target, Literal(nearest.steps, (0, None))) if needs_mover else (target,), most=10)

    def inputs(self, blocks: Sequence[str]) -> list[str]:
        """Declare what the rules read, and what the building blocks do, unless those define it."""
        used = [*self.relations, *[rule.action for rule in self.rules]]
        read = [p.relation for r in used for p in self._spelt(whole(r)) if isinstance(p.relation, Predicate)]
        text = "\n".join(blocks)
        own, named = defined_by(text), names_in(text)
        read += [p for p in self.words.predicates if p.words[0] in named and p.pattern.startswith(p.words[0])]
        atoms = [p.pattern.format(*["x"] * p.arity) for p in read if p.pattern[0] != "{" and p.words[0] not in own]
        defined = " ".join([f"#defined\0{name}." for name in sorted({signature(read_term(atom)) for atom in atoms})])
        lines = [
            "% The facts and actions that it reads. A state may lack any of them.",
            *textwrap.wrap(defined, _WIDTH),
        ]
        return ["\n".join(lines).replace("\0", " ")] if defined else []

    def helpers(self) -> list[str]:
        moving = {relation for search in self.searches for relation in search[:2]}
        lines = [line for relation in self.defined if relation not in moving for line in self._definition(relation)]
        paragraphs = ["\n".join(lines)] if lines else []
        if moving:
            lines = [line for relation in self.defined if relation in moving for line in self._definition(relation)]
            paragraphs.append("\n".join(["% The moves that are possible now, and the ways between places.", *lines]))
        for search, names in self.searches.items():
            lines = ["% The places to go to."]
            for nearest, body in self.targets.items():
                if Search.of(nearest) == search:
                    head = f"{names['target']}({self.names[nearest]},{'{},' if search.by_mover else ''}{{}})"
                    lines.append(self._clause(head, (0, 1) if search.by_mover else (1,), body))
            paragraphs += ["\n".join(lines), self._search(search, names)]
        return paragraphs

    def _search(self, search: Search, names: dict[str, str]) -> str:
        mover = "Mover," if search.steps.arity == 2 else ""
        link, has_linker = self.names[search.links], search.links.arity == 3
        # A place is met again after at most as many layers as it takes steps to undo a move.
        layers = ["D", *[f"D-{back}" for back in range(1, self.world.look_back + 1)]]
        unvisited = [f"not\0{names['distance']}(T,{mover if search.by_mover else ''}From,{layer})" for layer in layers]
        return _SEARCH.format(
            **names,
            unvisited=_indented(", ".join(unvisited)),
            step=self.names[search.steps],
            link=link,
            linked=f"{link}({'_,' if has_linker else ''}Place,_)",
            linker=mover if has_linker else "",
            mover=mover,
            own=mover if search.by_mover else "",
            anyone="_," if search.by_mover else "",
        )

    def _definition(self, relation: Join | Reach) -> list[str]:
        head = self._pattern(relation)
        bodies: list[Body]
        if isinstance(relation, Reach):
            first = (relation.target,) if relation.inclusive else (relation.link, relation.target.on(1))
            bodies = [first, (relation.link, Literal(relation, (1,)))]
        else:
            bodies = list(relation.bodies)
        lines = [self._clause(head, tuple(range(relation.arity)), body) for body in bodies]
        serves = isinstance(relation, Join) and relation.serves
        note = f"What {serves} needs, where that would serve a goal." if serves else relation.note
        return [f"% {note}", *lines] if note else lines

    def rule(self, rule: Rule, label: str, number: int, share: float) -> str:
        # Where the agent is, is no reason.
        conditions = [c for c in rule.conditions if c.relation != self.world.hints.position]
        reasons = list(dict.fromkeys(map(self._reason, conditions))) or ["wherever it is possible"]
        often = f"{share:.0%} of steps" if share >= 0.005 else "Under 1% of steps"
        often = often if share else "For states that no training problem led to"
        comment = f"{number}. {'_'.join(rule.action.words)}, {', '.join(reasons)}. {often}."
        action = Predicate("{}", 1) if rule.action == self.world.hints.move else rule.action
        head = f"cStateCovers({label},{action.pattern})"
        clause = self._clause(head, tuple(range(action.arity)), self.bodies[rule], f"cState({label},{number}).  ")
        return f"{textwrap.fill(comment, _WIDTH, initial_indent='% ', subsequent_indent='%    ')}\n{clause}"

    def _reason(self, literal: Literal) -> str:
        relation = literal.relation
        if isinstance(relation, Nearest):
            target = relation.target.relation
            word = "for" if any(isinstance(part, Join) and part.serves for part in [target, *parts(target)]) else "with"
            phrase = f"toward the nearest place {word} {target_stem(relation)}"
        elif isinstance(relation, Predicate) and relation.pattern.startswith("{}="):
            phrase = f"with {relation.pattern[3:]}"
        elif isinstance(relation, Join) and relation.serves:
            phrase = f"to prepare for {relation.serves}"
        elif isinstance(relation, Join) and relation.name.startswith("unmet_"):
            return f"for {'an' if literal.positive else 'no'} unmet goal of {relation.name.removeprefix('unmet_')}"
        else:
            return f"{'given' if literal.positive else 'unless'} {self.names.get(relation) or stem(relation)}"
        return phrase if literal.positive else f"not {phrase}"

    def _clause(self, head: str, arguments: tuple[int, ...], body: Body, before: str = "") -> str:
        names = self.words.variables(body, arguments)
        body = tuple(
            [part for literal in body for part in self._spelt(literal) if part.arguments != (None,) or part == literal]
        )
        start = f"{before}{head.format(*[names[a] for a in arguments])} :-"
        if before and len(start) > _WIDTH:
            start = f"{before.rstrip()}\n{start.removeprefix(before)}"
        literals = ", ".join([self._literal(literal, names).replace(" ", "\0") for literal in body]) + "."
        if len(start) + len(literals) < _WIDTH:
            return f"{start} {literals}".replace("\0", " ")
        return f"{start}\n{_indented(literals)}"

    def _spelt(self, literal: Literal) -> Body:
        return untranslated(literal, self.world.hints.position)

    def _literal(self, literal: Literal, names: dict[int, str]) -> str:
        pattern = self._pattern(literal.relation)
        atom = pattern.format(*["_" if a is None else names[a] for a in literal.arguments])
        if pattern.startswith("{}="):
            return atom.replace("=", " = " if literal.positive else " != ", 1)
        return atom if literal.positive else f"not {atom}"

    def _pattern(self, relation: Relation) -> str:
        if isinstance(relation, Predicate):
            return relation.pattern
        holes = ",".join(["{}"] * relation.arity)
        if isinstance(relation, Nearest):
            return f"{self.searches[Search.of(relation)]['toward']}({self.names[relation]},{holes})"
        return f"{self.names[relation]}({holes})" if holes else self.names[relation]


def _indented(literals: str) -> str:
    """Wrap a body, in which a null character stands for each space that is no place to break."""
    lines = textwrap.wrap(literals, _WIDTH - 5, break_long_words=False, break_on_hyphens=False)
    return "\n".join([f"    {line}" for line in lines]).replace("\0", " ")
