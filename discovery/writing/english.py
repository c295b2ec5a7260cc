"""A little English grammar, to say a fact from the words of its name.

Where the words give no hint of how they read, the name is quoted, so that gibberish still makes a true sentence.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from asprl.discovery.writing.mentions import listed, referred_to, with_adjective, with_article

_PLACES = ("at", "in", "on")
PREPOSITIONS = (*_PLACES, "to", "into", "of", "by", "from", "for", "with", "out", "over", "under", "above", "below")
_SITES = ("place", "location", "position", "room", "cell", "waypoint", "node")
"""Of one of these, `at_ferry` says that the ferry is there, and not that it is at the ferry."""
_WITH_OBJECT = ("holding", "carrying", "facing")
"""With one argument, these say what is done to it. Most words like them, such as `running`, say what it does."""
_VERB = re.compile(r"has|[a-z]{2,}[^isuoa\d]s")
"""Such as `faces` or `contains`, but not `status` or `class`."""
_PARTICIPLE = re.compile(r".{2,}([^e]ed|ing|[kdvz]en|[ao]wn)|chosen|done|lit|held|built|sold|lost|found|sent")
_ADJECTIVE = re.compile(
    r"(un)?(.{2,}(ive|[ai]ble|ful|less|ous|[^aeiou][^aeiourc]y)|clear|clean|free|full|open|safe|ready|busy|heavy|dead|"
    r"hungry|angry|noisy|shiny|faulty|stuck|fast|slow|"
    r"idle|on|off|up|down|high|low|hot|cold|warm|wet|dry|new|old|good|bad|big|small|large|ripe|sick|present|urgent|"
    r"red|green|blue|black|white)"
)
_BETWEEN_TWO = {
    "adjacent": ("is", "adjacent to"),
    "near": ("is", "near"),
    "less": ("is", "less than"),
    "neighbor": ("neighbors", ""),
    "neighbour": ("neighbours", ""),
    **dict.fromkeys(["have", "has"], ("has", "")),
    **{verb: (verb, "at") for verb in ("sits", "stands", "waits", "lives")},
}
"""Words that need a little help to stand between two objects."""


class Modal(NamedTuple):
    """What stands before a verb: for one subject, for one subject if denied, and the same for several."""

    singular: str
    singular_denied: str
    plural: str
    plural_denied: str


MEANT = Modal("is meant to", "is not meant to", "are meant to", "are not meant to")
STILL = Modal("still has to", "does not still have to", "still have to", "do not still have to")
LIKELY = Modal("is likely to", "is not likely to", "are likely to", "are not likely to")


class Clause(NamedTuple):
    """A subject, a verb as it goes with "it", and the rest. Without a verb, `subject` is the whole text."""

    subject: str
    verb: str = ""
    rest: str = ""
    positive: bool = True
    modal: Modal | None = None
    is_nested: bool = False
    """Whether it ends with clauses of its own, so that what follows it could be mistaken for one of them."""
    modifier: str = ""
    """A word that says the same if it stands before the subject's noun, as "dirty" does."""

    def __str__(self) -> str:
        if not self.verb:
            return self.subject
        if re.match(r"any(thing$| \0)", self.subject) and not self.positive:
            return str(self._replace(subject=self.subject.replace("any", "no", 1), positive=True))
        return f"{self.subject} {self.predicate()}"

    def predicate(self, plural: bool = False) -> str:
        """Return all but the subject."""
        base = _base_form(self.verb)
        if self.modal:
            verb = f"{self.modal[2 * plural + (not self.positive)]} {base}"
        elif self.verb == "is":
            verb = ("are" if plural else "is") + ("" if self.positive else " not")
        elif self.positive:
            verb = base if plural else self.verb
        elif self.verb == "has" and re.match("an? ", self.rest):
            return f"{base if plural else self.verb} no {self.rest.partition(' ')[2]}"
        else:
            verb = f"{'do' if plural else 'does'} not {base}"
        return f"{verb} {self.rest}".strip()

    def about(self, thing: str, plural: bool = False) -> str | None:
        """Return the likes of "that is dirty" or "that X is next to", if it can be said so."""
        text = str(self)
        if text.count(thing) != 1:
            return None
        if self.subject == thing:
            return f"that {self.predicate(plural)}"
        if self.subject.startswith("the ") and self.subject.endswith(f" of {thing}") and " and " not in self.subject:
            return f"whose {self.subject.removeprefix('the ').removesuffix(f' of {thing}')} {self.predicate()}"
        has_gap = text.endswith(f" {thing}") or (self.verb == "links" and self.rest.startswith(thing))
        if has_gap and not self.is_nested:
            return f"that {text.replace(f' {thing}', '')}"
        return None

    def adjective(self, thing: str) -> str:
        """Return "dirty", if all that it says is that the thing is dirty."""
        return self.modifier if self.subject == thing and self.positive and not self.modal else ""


def fact(
    name: str, objects: Sequence[str], nouns: Collection[str] = (), changes: bool = True, is_unique: bool = False
) -> Clause:
    """Say that a fact holds of some objects. `nouns` are their types, which the name may repeat.

    It `is_unique` if no state has two facts of its kind.
    """
    words = spaced(name).split() or [name]
    quoted = f'"{" ".join(words)}"'
    match objects:
        case []:
            return Clause(quoted, "holds")
        case [_, *_] if is_unique and _names_what_is_there(words, nouns):
            return Clause(f"the {words[0]}", "is", f"{words[1]} {listed(objects)}")
        case [one] if words[0] == "at" and words[1:] and not set(nouns).isdisjoint(_SITES):
            thing = " ".join(words[1:])
            return Clause(f"the {thing}", "is", f"at {one}") if is_unique else Clause(one, "has", with_article(thing))
        case [one]:
            return _property(words, one, nouns, changes) or Clause(one, "has", quoted)
        case [first, second]:
            return _relation(words, first, second, nouns) or Clause(quoted, "links", f"{first} to {second}")
    return Clause(quoted, "holds", f"for ({', '.join(objects)})")


def _names_what_is_there(words: list[str], nouns: Collection[str]) -> bool:
    """Return whether a name is like `robot_at`, where the robot is none of the arguments."""
    return len(words) == 2 and words[1] in _PLACES and not _is_adjective(words[0]) and words[0] not in nouns


def _property(words: list[str], one: str, nouns: Collection[str], changes: bool) -> Clause | None:
    says_is = len(words) > 1 and words[0] == "is"
    if len(words) > 1 and words[0] in (*nouns, "is"):
        words = words[1:]
    first = words[0]
    last = words[-1]
    phrase = " ".join(words)
    if first in ("has", "have") and len(words) > 1:
        return Clause(one, "has", " ".join(words[1:]))
    if phrase in ("at", *_WITH_OBJECT):
        return Clause("anything", "is", f"{first} {one}")
    if _VERB.fullmatch(phrase):
        return Clause("anything", first, one)
    if _is_adjective(phrase) and len(words) == 1:
        return Clause(one, "is", phrase, modifier="" if phrase in ("alive", "on", "off", "up", "down") else phrase)
    if _names_what_is_there(words, nouns):
        return Clause(one, "has", with_article(first))
    if last in PREPOSITIONS:
        return None
    if first in PREPOSITIONS or (_is_adjective(first) and words[1] in PREPOSITIONS):
        return Clause(one, "is", phrase)
    if is_participle(last):
        return Clause(one, "has", phrase) if len(words) == 2 and first not in ("not", "no") else None
    if len(words) == 2 and _VERB.fullmatch(first) and not _is_adjective(last):
        return Clause(one, first, last)
    if (says_is or not changes) and len(words) <= 2 and not _is_adjective(last):
        return Clause(one, "is", with_article(phrase), modifier=first if words[1:] == [last] and last in nouns else "")
    return None


def _relation(words: list[str], first: str, second: str, nouns: Collection[str]) -> Clause | None:
    if words[0] in nouns and words[1:] == ["of"]:
        return Clause(first, "is", f"{with_article(words[0])} of {second}")
    if len(words) > 1 and words[0] in (*nouns, "is"):
        words = words[1:]
    if len(words) > 1 and words[-1] in nouns:
        words = words[:-1]
    lead, *more = words
    if lead in _BETWEEN_TWO and not more:
        verb, rest = _BETWEEN_TWO[lead]
        return Clause(first, verb, f"{rest} {second}".lstrip())
    if lead in ("has", "have"):
        return Clause(first, "has", " ".join([*more, *([] if more[-1] in PREPOSITIONS else ["for"]), second]))
    if _VERB.fullmatch(lead):
        return Clause(first, lead, " ".join([*more, second])) if not more or more[-1] in PREPOSITIONS else None
    if _names_what_is_there(words, nouns) and lead not in PREPOSITIONS:
        return None
    if lead in PREPOSITIONS or words[-1] in PREPOSITIONS or (not more and lead.endswith("ing")):
        return Clause(first, "is", " ".join([*words, second]))
    if not more and is_participle(lead):
        return Clause(first, "is", f"{lead} {'with' if len(nouns) > 1 else 'to'} {second}")
    return None


def wrapped(wrapper: str, name: str, objects: Sequence[str]) -> Clause:
    """Say the likes of `chosen(open_door(Lift))`, where a participle is said of a term."""
    quoted = f'"{spaced(name)}"'
    return Clause(listed(objects), "has", f"{quoted} {wrapper}") if objects else Clause(quoted, "is", wrapper)


def quantity(name: str) -> str:
    """Return the likes of "the stock" or "observation 2", for a fact that holds a number."""
    words = spaced(name).split() or [name]
    if re.fullmatch(r"[\d,]+", words[-1]):
        return " ".join(words)
    is_noun = len(name) > 1 and not _is_adjective(words[-1]) and words[-1] not in PREPOSITIONS
    return f"the {' '.join(words)}" if is_noun else f'the "{" ".join(words)}"'


def are_coordinates(first: str, second: str) -> bool:
    """Return whether two nouns are the likes of "x pos" and "y pos", so that a pair of them is a cell."""
    return (first[:1] == "x" and second == f"y{first[1:]}") or {first, second} in ({"row", "column"}, {"row", "col"})


def is_participle(word: str) -> bool:
    return bool(_PARTICIPLE.fullmatch(word))


def _is_adjective(word: str) -> bool:
    return is_participle(word) or bool(_ADJECTIVE.fullmatch(word))


def _base_form(verb: str) -> str:
    irregular = {"is": "be", "has": "have"}
    return irregular.get(verb) or re.sub(r"((?<=ch|sh|ss)e)?s$", "", re.sub(r"(?<=..)ies$", "y", verb))


def plural_of(noun: str) -> str:
    stem = re.sub("lf$", "lve", re.sub("(?<=[^aeiou])y$", "ie", noun))
    return stem + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def conjunction(clauses: Sequence[Clause]) -> str:
    """Join clauses with "and", and without saying a thing again that was just spoken of."""
    parts: list[str] = []
    subject = None
    topic = None
    for place, clause in enumerate(clauses, 1):
        latest = referred_to(parts[-1]) if parts else None
        is_followed = clause.is_nested and place < len(clauses)
        if is_followed:
            parts.append(f"({clause})")
            subject = topic = None
        elif latest and clause.adjective(latest):
            parts[-1] = with_adjective(parts[-1], clause.modifier)
        elif latest and clause.about(latest):
            parts[-1] += f" {clause.about(latest)}"
            topic = latest
            subject = None
        elif topic and clause.about(topic):
            parts[-1] += f" and {clause.about(topic)}"
        elif clause.verb and clause.subject == subject:
            parts[-1] += f" and {clause.predicate()}"
        else:
            parts.append(str(clause))
            is_definite = not clause.subject.startswith(("any", "something", "there", '"'))
            subject = (referred_to(clause.subject) or clause.subject) if is_definite else None
            topic = None
    if len(parts) == len(clauses) == 2:
        return " and ".join(parts)
    return ", and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def described(noun: str, thing: str, clauses: Sequence[Clause], plural: bool = False) -> tuple[str, list[Clause]]:
    """Return the likes of "dirty room that the robot is in", and the clauses that could not be said so."""
    left: list[Clause] = []
    for clause in clauses:
        if clause.adjective(thing):
            noun = with_adjective(noun, clause.modifier)
        elif left and clause.subject == thing and _denies_the_like(left[-1], clause):
            left[-1] = left[-1]._replace(rest=f"{left[-1].rest} or {clause.rest.partition(' ')[2]}")
        else:
            left.append(clause)
    relatives = []
    while left and (relative := left[0].about(thing, plural)) and not (left[0].is_nested and left[1:]):
        relatives.append(relative)
        left = left[1:]
    return f"{noun} {' and '.join(relatives)}".rstrip(), left


def _denies_the_like(first: Clause, second: Clause) -> bool:
    """Return whether two clauses are like "is not on a wall" and "is not on lava"."""
    words = [clause.rest.partition(" ") for clause in (first, second)]
    are_alike = first._replace(rest=second.rest) == second and words[0][0] == words[1][0] in _PLACES
    return are_alike and not first.positive and not first.modal and all(word[2] for word in words)


def alternatives(options: Sequence[Sequence[Clause]]) -> Clause:
    """Join conjunctions with "or"."""
    first, *others = [clause for option in options for clause in option]
    if len(options) == 1:
        return Clause(conjunction(options[0]), is_nested=True) if others else first
    are_alike = all(one._replace(rest=first.rest, modifier=first.modifier) == first for one in others)
    if are_alike and len(options) == 1 + len(others) and first.verb == "is" and first.positive:
        return first._replace(rest=f"either {' or '.join([one.rest for one in [first, *others]])}", modifier="")
    are_names = all(one._replace(subject=first.subject) == first and one.subject[0] == '"' for one in [first, *others])
    if are_names and len(options) == 1 + len(others) and first.verb and first.positive:
        return first._replace(subject=" or ".join([one.subject for one in [first, *others]]))
    separator = "; or " if any(len(option) > 1 or option[0].is_nested for option in options) else " or "
    return Clause(f"either {separator.join(map(conjunction, options))}", is_nested=True)


def spaced(name: str) -> str:
    return name.replace("_", " ").strip()
