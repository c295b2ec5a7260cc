"""Says conditions in words, with their helpers spelt out.

A new kind of relation needs nothing to get a true sentence. A `Join` is said by its bodies, and any other by its name.
For better words, add a case to `Speaker.clause`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from asprl.discovery.conditions.comparisons import Less
from asprl.discovery.conditions.goals import Unmet
from asprl.discovery.conditions.paths import Nearest
from asprl.discovery.conditions.recursion import Reach
from asprl.discovery.conditions.relays import NextLeg
from asprl.discovery.conditions.waypoints import Waypoint
from asprl.discovery.language.compounds import Compound
from asprl.discovery.language.counts import AtLeast, Threshold
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Body, Literal, Predicate, Relation, variables_of, whole
from asprl.discovery.scorecards.lines import ANY_ACTION
from asprl.discovery.scorecards.moves import Arrival
from asprl.discovery.scorecards.words import Exactly, Forecast
from asprl.discovery.stepping.quantities import Amount, Calculation, Least, Named, Product, Ratio, Total
from asprl.discovery.writing import english
from asprl.discovery.writing.english import Clause, conjunction, spaced
from asprl.discovery.writing.mentions import listed, with_article
from asprl.discovery.writing.variables import Arguments, Variables, slots
from asprl.discovery.writing.writer import Writer
from asprl.terms import Term, read_term, show

_COMPARISON = re.compile(r"(\w+)_(at_least|is)_((?:minus_)?\d+)")
"""The name of a building block that compares one of the world's numbers with a constant."""
_ALWAYS = Clause("in any case")
_MEANING = re.compile(r"It (\w+) (.*)\.")
_HOLE = re.compile(r"\b_hole(\d+)\b")
"""It marks an argument's place in a pattern, which can then be read as a term."""


class Speaker(Variables):
    """The words for one clause of a program."""

    def __init__(self, writer: Writer, action: Predicate, names: Mapping[int, str], body: Body) -> None:
        super().__init__(writer.words, action, names, body)
        self._writer = writer
        self._action = action
        if action in (ANY_ACTION, writer.hints.move):
            self.spoken[0,] = "it"

    def sentence(self, rest: str) -> str:
        """Return the action and the rest. Arguments that the rest calls by their names are shown after the action."""
        action = self._action
        name = "any action" if action == ANY_ACTION else _in_words(action) or "act"
        by_name = [one for one in range(action.arity) if self.spoken[one,] == self.names[one]]
        if self.mentioned.intersection(by_name):
            name += " " + listed([self.names[one] for one in range(action.arity)])
        return f"{name[0].upper()}{name[1:]}{self.mentions.finished(rest)}."

    def bring_in(self, variables: Sequence[int]) -> None:
        self.known.update(variables)

    def all_of(self, body: Body) -> str:
        return conjunction(self._clauses(body))

    def such(self, variables: Sequence[int], body: Body) -> str:
        """Return the likes of "full car that is at this place", to follow a word such as "each"."""
        self.bring_in(variables)
        clauses = self._clauses(body, variables)
        if len(self.grouped(variables)) == 1:
            thing = self.thing(variables)
            words, clauses = english.described(self.mentions.bare(thing), self.mentions.reference(thing), clauses)
        else:
            words = self.by_name(variables)
        return (
            f"{words}{',' * bool(re.search(' that | whose ', words))} where {conjunction(clauses)}"
            if clauses
            else words
        )

    def _clauses(self, body: Body, topic: Sequence[int] = ()) -> list[Clause]:
        """Plain facts come first, since they can bring variables in. Each goes on from the last, if it can."""

        def rank(literal: Literal) -> tuple[bool, ...]:
            is_new = bool(self.new(literal.variables))
            is_aside = set(topic).isdisjoint(literal.variables)
            is_apart = self.known.isdisjoint(literal.variables)
            is_late = _is_nested(literal.relation), is_new and not literal.positive
            is_fixed = is_new and not self.words.changes(literal.relation)
            return not self._is_position(literal), *is_late, is_aside, is_new, is_apart, is_fixed

        left = [one for one in self._spelt(body) if not (one.positive and self._is_said_by_noun(one))]
        clauses = []
        while left:
            literal = min(left, key=rank)
            left.remove(literal)
            new = self.new(literal.variables)
            if self._is_position(literal):
                self.bring_in(new)
                self.nouns[new[0]] = self._types(literal)[0]
                self.spoken[new[0],] = f"the current {self.nouns[new[0]] or 'place'}"
                continue
            if _is_nested(literal.relation) or not literal.positive:
                clauses += [Clause("there", "is", self._introduced(new))] if new else []
            clauses.append(self._quantified(literal))
            topic = new or topic
        return clauses

    def _introduced(self, variables: Sequence[int]) -> str:
        return self.noun(variables) if len(self.grouped(variables)) == 1 else f"some {self.by_name(variables)}"

    def clause(self, literal: Literal) -> Clause:
        """Say one literal."""
        relation = literal.relation
        arguments = literal.arguments
        positive = literal.positive
        match relation:
            case Predicate(aim=Literal() as aim):
                return self._aim(literal, aim, english.MEANT)
            case Predicate():
                return self._fact(relation, literal)
            case Unmet():
                return self._aim(literal, relation.bodies[0][-1].negated(), english.STILL)
            case Forecast():
                clause = self._named(relation.name, literal)
                return clause._replace(rest=f"{clause.rest} after an idle step".lstrip(), modal=english.LIKELY)
            case Arrival():
                return Clause("it", "ends", f"up at {listed(self._objects(literal)[1:])}", positive)
            case Threshold():
                return self._threshold(relation, literal)
            case Least():
                named = self.named(arguments)
                owners = self.by_name(named) if len(named) == len(arguments) > 1 else ""
                return Clause(
                    owners or listed(self._objects(literal)), "is", with_article(spaced(relation.name)), positive
                )
            case Named():
                return Clause(self.noun(arguments, positive), "is", relation.spelling, positive)
            case Compound():
                term, *parts = [self.noun([argument]) for argument in arguments]
                return Clause(term, "is", relation.pattern.format(*parts), positive)
            case Less():
                return self._less(relation, literal)
            case AtLeast():
                return self._count(relation, arguments, "at least" if positive else "fewer than")
            case Exactly(bodies=((Literal(AtLeast() as count), _),)):
                return self._count(count, arguments, "exactly" if positive else "not exactly")
            case Nearest():
                return Clause("it", "leads", self.way(literal), positive, is_nested=True)
            case NextLeg() | Waypoint():
                thing, where = self._objects(literal)
                return Clause(where, "is", f"the {spaced(relation.stem())} of {thing}", positive)
            case Reach():
                return self._chain(relation, literal)
            case Join() if self._is_equation(relation):
                with self.scope():
                    first, second = self.opened(relation.bodies[0], arguments)
                    numbers = [self.number(side.relation, side.arguments[:-1]) for side in (first, second)]
                    return Clause(numbers[0], "equals", numbers[1], positive)
            case Join():
                return self._either(relation, arguments) if positive else self._never(relation.bodies[0], arguments)
        return self._named(self._writer.names.get(relation) or relation.stem(), literal)

    # Facts.

    def _fact(self, predicate: Predicate, literal: Literal) -> Clause:
        """Say a predicate of a literal's arguments. The literal's own relation tells their types."""
        arguments = literal.arguments
        positive = literal.positive
        if predicate.constant:
            return Clause(self.noun(arguments, positive), "is", predicate.constant, positive)
        if predicate.is_type:
            return Clause(self.noun(arguments, positive), "is", with_article(spaced(predicate.stem())), positive)
        comparison = _COMPARISON.fullmatch(predicate.pattern)
        if comparison:
            name, test, digits = comparison.groups()
            value = digits.replace("minus_", "-")
            if test == "is":
                return Clause(english.quantity(name), "is", value, positive)
            return Clause(english.quantity(name), "is", f"{'at least' if positive else 'below'} {value}")
        term = read_term(predicate.pattern.lstrip("-").format(*[f"_hole{i}" for i in range(predicate.arity)]))
        head, *parts = term if isinstance(term, tuple) else (term,)
        name = f"not_{head}" if predicate.pattern.startswith("-") else str(head)
        if all(_HOLE.fullmatch(show(part)) for part in parts):
            return self._named(name, literal, predicate)
        inner, *holes = parts[0] if isinstance(parts[0], tuple) else parts[:1]
        is_plain = len(parts) == 1 and str(inner).isidentifier() and all(_HOLE.fullmatch(show(one)) for one in holes)
        if is_plain and english.is_participle(name):
            return _signed(english.wrapped(name, str(inner), self._objects(literal)), positive)
        objects = [self._part(part, literal) for part in parts]
        clause = english.fact(name, objects, set(self._types(literal)) - {""})
        if not _HOLE.search(show(parts[-1])) and (len(parts) == 1 or clause.verb == "links"):
            owner = "".join([f" {one}" if one.isdecimal() else f" of {one}" for one in objects[:-1]])
            has_index = len(objects) > 1 and objects[0].isdecimal()
            clause = Clause((spaced(name) if has_index else english.quantity(name)) + owner, "is", objects[-1])
        return _signed(clause, positive)

    def _named(self, name: str, literal: Literal, predicate: Predicate | None = None) -> Clause:
        objects = self._objects(literal)
        changes = not predicate or self.words.changes(predicate)
        is_unique = predicate in self.words.unique
        clause = english.fact(name, objects, set(self._types(literal)) - {""}, changes, is_unique)
        is_bare = (
            literal.relation == predicate
            and objects
            and not any(self._types(literal))
            and not self.named(literal.arguments)
        )
        if is_bare and '"' in str(clause):
            return Clause(f'there is {"a" if literal.positive else "no"} "{spaced(name)}"')
        return _signed(clause, literal.positive)

    def _objects(self, literal: Literal) -> list[str]:
        """Return the words for a literal's arguments."""
        types = self._types(literal, widest=True)
        return [
            self.noun([literal.arguments[i] for i in slot], literal.positive, [types[i] for i in slot])
            for slot in slots(self._types(literal))
        ]

    def _part(self, part: Term, literal: Literal) -> str:
        """Return the words for one argument of a fact, which may be a term such as `key(_)` or `door(Color,open)`."""
        text = show(part)
        places = list(map(int, _HOLE.findall(text)))
        arguments = [literal.arguments[place] for place in places]
        if not arguments:
            return text
        if not isinstance(part, tuple):
            return self.noun(arguments, literal.positive, [self._types(literal, widest=True)[places[0]]])
        constants = [show(one) for one in part[1:] if not _HOLE.search(show(one))]
        if not part[0].isidentifier() or len(constants) + len(arguments) != len(part) - 1:
            return _HOLE.sub(lambda hole: self.noun([literal.arguments[int(hole[1])]], literal.positive), text)
        noun = " ".join([*constants, spaced(part[0])])
        details = self.named(arguments)
        words = with_article(noun) if literal.positive else f"any {noun}"
        return f"{words} with {self.by_name(details)}" if details else words

    def _aim(self, literal: Literal, aim: Literal, modal: english.Modal) -> Clause:
        """Say that the goal asks for a fact, or for its absence."""
        assert isinstance(aim.relation, Predicate)
        if not aim.positive:
            modal = english.Modal(*[f"{words} not" for words in modal])
        return self._fact(aim.relation, literal)._replace(modal=modal)

    def _types(self, literal: Literal, widest: bool = False) -> list[str]:
        return [spaced(self.words.noun(literal.relation, i, widest)) for i in range(len(literal.arguments))]

    def _slots(self, literal: Literal) -> list[Arguments]:
        return [[literal.arguments[i] for i in slot] for slot in slots(self._types(literal))]

    def _is_position(self, literal: Literal) -> bool:
        """Return whether all that a literal does is to give the agent's place a variable."""
        return (
            literal.relation == self._writer.hints.position and literal.positive and bool(self.new(literal.variables))
        )

    def _is_said_by_noun(self, literal: Literal) -> bool:
        """Return whether it tests for a type that its variable has anyway."""
        return any(self.words.is_a(self.nouns[one], literal.relation) for one in self.named(literal.variables))

    # Numbers.

    def number(self, relation: Relation, owners: Arguments) -> str:
        """Return the likes of "the stock of this station", for a relation whose last argument is a number."""
        if isinstance(relation, Calculation):
            sides = [one.on(*owners, *[None] * (relation.arity + 1)) for one in (relation.one, relation.other)]
            first, second = [self.number(side.relation, side.arguments[:-1] if owners else ()) for side in sides]
            if isinstance(relation, Ratio):
                return f"{first} as a percentage of {second}"
            if isinstance(relation, Total):
                return f"the sum of {first} and {second}"
            if isinstance(relation, Product):
                return f"the square of {first}" if first == second else f"the product of {first} and {second}"
            return f"the distance between {first} and {second}"
        if isinstance(relation, Amount) and relation.position in relation.owners and owners:
            return self.noun([owners[relation.owners.index(relation.position)]])
        name = english.quantity(_in_words(relation))
        nouns = [self.noun(slot) for slot in self._slots(Literal(relation, tuple(owners)))]
        return f"{name} of {listed(nouns)}" if owners else name

    def _threshold(self, threshold: Threshold, literal: Literal) -> Clause:
        """What is not at least 2 is below 2, unless there is no such number, or there are several."""
        relation = threshold.number
        number = self.number(relation, literal.arguments)
        least = self.words.in_units(relation, threshold.least)
        if relation not in self.words.single or relation in self.words.partial:
            return Clause(number, "is", f"at least {least}", literal.positive)
        if relation in self.words.flags and least == "1":
            return Clause(number, "is", "0", not literal.positive)
        return Clause(number, "is", f"{'at least' if literal.positive else 'below'} {least}")

    def _is_equation(self, relation: Relation) -> bool:
        """Return whether all that a helper says is that two numbers are the same."""
        match relation:
            case Join(bodies=((first, second),)) if first.positive and second.positive:
                are_same = first.arguments[-1:] == second.arguments[-1:] == (relation.arity,)
                are_owned = {*first.arguments[:-1], *second.arguments[:-1]} <= set(range(relation.arity))
                return are_same and are_owned and {first.relation, second.relation} <= self.words.single
        return False

    def _less(self, less: Less, literal: Literal) -> Clause:
        with self.scope():
            body = less.small, less.large, Literal(less, less.compared)
            *sides, compared = self.opened(body, literal.arguments, less.compared)
            numbers = []
            conditions = []
            for side, variable in zip(sides, compared.variables, strict=True):
                is_new = variable not in self.known
                if is_new and side.arguments[-1] == variable and side.relation in self.words.single:
                    numbers.append(self.number(side.relation, side.arguments[:-1]))
                else:
                    conditions += self._clauses((side,)) if is_new else []
                    numbers.append(self.noun([variable]))
            below = Clause(numbers[0], "is", f"below {numbers[1]}")
            if not conditions:
                return below._replace(positive=literal.positive)
            said = conjunction([*conditions, below])
            return Clause(said if literal.positive else f"it is not true that {said}", is_nested=True)

    def _count(self, count: AtLeast, arguments: Arguments, comparison: str) -> Clause:
        with self.scope():
            own = range(count.arity, count.counted.arity)
            opened = self.opened((*count.body, whole(count.counted)), arguments, own)
            body = opened[:-1]
            counted = self.named(opened[-1].arguments[count.arity :])
            how_many = f"{comparison} {count.least}"
            if count.least == 1:
                how_many = "no" if comparison == "fewer than" else f"{comparison} one"
            return self._counted(how_many, counted, body, plural=count.least > 1)

    def _counted(self, how_many: str, variables: Sequence[int], body: Body, plural: bool) -> Clause:
        """Return the likes of "this bed adjoins at least 2 overgrown beds"."""
        self.bring_in(variables)
        clauses = self._clauses(body, variables)
        there = "there are" if plural else "there is"
        if len(self.grouped(variables)) == 1:
            thing = self.thing(variables)
            mark = self.mentions.reference(thing)
            singular = thing.noun or "thing"
            noun = english.plural_of(singular) if plural else singular
            clauses = [one for one in clauses if str(one) != f"{mark} is {with_article(singular)}"]
            link = next((one for one in clauses if one.about(mark) and one.rest.endswith(mark)), None)
            is_linked = link and link.positive and not link.modal and not how_many.startswith("not")
            words, left = english.described(noun, mark, [c for c in clauses if not (is_linked and c is link)], plural)
            words = with_article(words) if how_many == "at least one" else f"{how_many} {words}"
            if link and is_linked and not left:
                return link._replace(
                    rest=link.rest.replace(mark, words), is_nested=bool(re.search("that |whose ", words))
                )
            if not left:
                return Clause(f"{there} {words}", is_nested=True)
        return Clause(f"{there} {how_many} {self.by_name(variables)} for which {conjunction(clauses)}", is_nested=True)

    # Helpers.

    def _either(self, join: Join, arguments: Arguments) -> Clause:
        options = []
        for body in join.bodies:
            with self.scope():
                options.append(self._clauses(self.opened(body, arguments)) or [_ALWAYS])
        return english.alternatives(options)

    def _never(self, body: Body, arguments: Arguments) -> Clause:
        """Say that the literals of a body do not all hold."""
        with self.scope():
            spelt = tuple(self._spelt(self.opened(body, arguments)))
            own = self.grouped(self.new(sorted(variables_of(spelt))))
            if len(own) == 1:
                return Clause(f"there is no {self.such(own[0], spelt)}", is_nested=True)
            if own:
                return Clause(f"it is not true that {self.all_of(spelt)}", is_nested=True)
            told = [one for one in spelt if not (one.positive and self._is_said_by_noun(one))] or spelt
            return english.alternatives([self._clauses((literal.negated(),)) or [_ALWAYS] for literal in told])

    def _chain(self, reach: Reach, literal: Literal) -> Clause:
        meaning = _MEANING.fullmatch(reach.note)
        if meaning:
            return Clause(self.noun(literal.arguments, literal.positive), meaning[1], meaning[2], literal.positive)
        with self.scope():
            start = self.noun(literal.arguments)
            if isinstance(reach.link.relation, Predicate):
                links = f'"{_in_words(reach.link.relation)}" links'
                is_forward = reach.link.variables == (0, 1)
            else:
                step = self.opened((reach.link,), (), [0, 1])
                pair = sorted(step[0].variables)
                self.bring_in(pair)
                links = f"steps (from {self.noun(pair[:1])} to {self.noun(pair[1:])} where {self.all_of(step)})"
                is_forward = True
            _, target = self.opened((reach.link, reach.target.on(1)), literal.arguments, [1])
            end = f"some {self.such(target.variables, (target,))}"
            chain = f"{'a' if literal.positive else 'no'} chain of {'zero or more ' * reach.inclusive}{links}"
            way = f"from {start} to {end}" if is_forward else f"to {start} from {end}"
            return Clause(f"{chain} leads {way}", is_nested=True)

    def way(self, literal: Literal) -> str:
        """Return the likes of "toward the nearest dirty room", for a literal of `Nearest`."""
        nearest = literal.relation
        assert isinstance(nearest, Nearest)
        with self.scope():
            mover = literal.arguments[:1] if nearest.has_own_target else ()
            [target] = self.opened((nearest.target,), mover, [max(nearest.target.variables)])
            body = tuple(self._spelt((target,)))
            place: Sequence[int] = [max(target.variables)]
            self.nouns[place[0]] = self.nouns[place[0]] or self._place_noun(nearest)
            for part in body:
                if isinstance(part.relation, Compound) and part.arguments[0] == place[0]:
                    place = part.variables[1:]
                    body = tuple([other for other in body if other != part])
            return f"{self._on_the_way(nearest)}toward the nearest {self.such(place, body)}"

    def _place_noun(self, nearest: Nearest) -> str:
        return spaced(self.words.noun(nearest.links, nearest.links.arity - 1)) or "place"

    def _on_the_way(self, nearest: Nearest) -> str:
        """Return what all links ask of the places that they pass."""
        ends = (nearest.links.arity - 2,), (nearest.links.arity - 1,)
        first, *others = nearest.links.bodies
        asked = [one for one in first if one.variables in ends and all(one in other for other in others)]
        noun = self._place_noun(nearest)
        asked = [one for one in asked if not (one.positive and self.words.is_a(noun, one.relation))]
        if not asked:
            return ""
        with self.scope():
            body = self.opened(tuple([one.on(0, 0, 0) for one in asked]), (), [0])
            self.bring_in(body[0].variables)
            mark = self.mentions.reference(self.thing(body[0].variables))
            words, left = english.described(english.plural_of(noun), mark, self._clauses(body), plural=True)
            return "" if left else f"by way of {words}{',' * ('that ' in words)} "

    def _quantified(self, literal: Literal) -> Clause:
        """A nested clause has variables of its own, so its anonymous arguments are brought in before it."""
        relation = literal.relation
        hidden = [place for place, one in enumerate(literal.arguments) if not self.named([one])]
        is_nested = _is_nested(relation) or isinstance(relation, Threshold)
        if not hidden or not is_nested or _is_spelt_out(relation) or isinstance(relation, Nearest):
            return self.clause(literal)
        with self.scope():
            [named] = self.opened((whole(relation),), literal.arguments, hidden)
            such = self.such(self.new(named.variables), (named,))
            return Clause(f"there is {'some' if literal.positive else 'no'} {such}", is_nested=True)

    def _spelt(self, body: Body) -> Iterator[Literal]:
        """Yield the literals, with helpers spelt out as far as they only say "and"."""
        for literal in body:
            join = literal.relation
            if isinstance(join, AtLeast) and join.least == 1 and literal.positive:
                yield from self._spelt(self.opened(join.body, literal.arguments))
            elif not (isinstance(join, Join) and _is_spelt_out(join)) or self._is_equation(join):
                yield from self._writer.spelt(literal)
            elif not literal.positive:
                yield from [Literal(Join(join.arity, (one,)), literal.arguments, False) for one in join.bodies]
            elif len(join.bodies) == 1:
                yield from self._spelt(self.opened(join.bodies[0], literal.arguments))
            else:
                yield from self._factored(join, literal)

    def _factored(self, join: Join, literal: Literal) -> Iterator[Literal]:
        """Yield what all bodies say of the arguments, and then the choice between the rest of them."""
        given = {place for place, one in enumerate(literal.arguments) if self.named([one])}
        shared = [one for one in join.bodies[0] if given >= set(one.variables)]
        shared = [one for one in shared if all(one in body for body in join.bodies)]
        rest = tuple([tuple([one for one in body if one not in shared]) for body in join.bodies])
        yield from self._spelt(tuple([one.on(*literal.arguments) for one in shared]))
        if all(rest):
            yield Literal(Join(join.arity, rest), literal.arguments)


def _is_spelt_out(relation: Relation) -> bool:
    return isinstance(relation, Join) and not isinstance(relation, Unmet | Forecast | Arrival | Exactly | NextLeg)


def _is_nested(relation: Relation) -> bool:
    """Return whether a relation is said with clauses of its own."""
    if isinstance(relation, Reach):
        return not _MEANING.fullmatch(relation.note)
    return _is_spelt_out(relation) or isinstance(relation, AtLeast | Exactly | Nearest | Less)


def _in_words(relation: Relation) -> str:
    """Return a name with its constants, as in "observation 2"."""
    if not isinstance(relation, Predicate):
        return spaced(relation.stem())
    words = re.findall(r'"(?:[^"\\]|\\.)*"|-?[\w\']+', relation.pattern.format(*[""] * relation.arity))
    text = " ".join([word if word.startswith('"') else spaced(word) for word in words])
    return re.sub(r"(?<= \d) (?=\d)", ",", text)


def _signed(clause: Clause, positive: bool) -> Clause:
    subject = "something" if positive and clause.subject == "anything" else clause.subject
    return clause._replace(subject=subject, positive=positive)
