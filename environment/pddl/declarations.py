"""What domains and problems have in common: sections, keywords and typed lists."""

from collections.abc import Collection, Mapping, Sequence

from asprl.environment import words
from asprl.environment.pddl.syntax import Form
from asprl.errors import AsprlError, nearest, shortened

UNSUPPORTED = {
    ":durative-action": "durative actions",
    ":process": "processes",
    ":event": "events",
    ":constraints": "trajectory constraints",
    ":safety": "safety constraints",
    ":timeless": "timeless facts (list them in :init instead)",
    ":extends": "domains that extend others",
    ":domain-variables": "domain variables",
    ":horizon": "horizons (set --max-steps instead)",
    "addendum": "addenda",
    **dict.fromkeys((":situation", "situation"), "named situations"),
    **dict.fromkeys((":observe", ":sensor"), "sensing actions"),
    **dict.fromkeys((":agent", ":private"), "several agents"),
    **dict.fromkeys(
        (":task", ":method", ":htn", ":expansion", ":maintain", ":only-in-expansions"), "hierarchical tasks"
    ),
}
"""The features that a keyword stands for."""

Typed = tuple[str, tuple[str, ...]]
"""A name with its type, or with several for `either`."""


class Sections:
    """The parts of a `(define ...)`, which may come in any order."""

    def __init__(self, definition: Form, kind: str, single: Collection[str], repeated: Collection[str]) -> None:
        self.definition = definition
        header = definition.bracketed(definition[1] if len(definition) > 1 else "")
        if header.head in UNSUPPORTED:
            raise header.unsupported(UNSUPPORTED[header.head])
        if header.head != kind:
            raise header.fault(f"expected ({kind} NAME) after define.")
        header.operands(1, "a name")
        self.name = header.word(1, "a name")
        self._forms: dict[str, list[Form]] = {keyword: [] for keyword in (*single, *repeated)}
        for item in definition[2:]:
            form = definition.inner(item, "a section")
            if form in ([":constraints"], [":constraints", []], [":constraints", ["and"]]):
                continue
            check_keyword(form, form.head, self._forms, f"a {kind}")
            if form.head in single and self._forms[form.head]:
                raise form.fault(f"{form.head} stands here twice.")
            self._forms[form.head].append(form)

    def all(self, keyword: str) -> list[Form]:
        return self._forms[keyword]

    def one(self, keyword: str) -> Form:
        """Return a section, which is empty if the file has none."""
        return self._forms[keyword][0] if self._forms[keyword] else self.definition.bracketed(keyword)


def check_keyword(form: Form, keyword: str, allowed: Collection[str], place: str) -> None:
    if keyword in UNSUPPORTED:
        raise form.unsupported(UNSUPPORTED[keyword], keyword)
    if keyword not in allowed:
        advice = nearest(keyword, allowed, 0.7) or f" It may have {', '.join(allowed)}."
        raise form.fault(f"unexpected {shortened(keyword)!r} in {place}.{advice}", keyword)


def keyword_values(form: Form, start: int, allowed: Collection[str]) -> dict[str, Form]:
    """Read the likes of `:parameters (...) :effect (...)`. A keyword that is left out has the value `()`."""
    values = {}
    for index in range(start, len(form), 2):
        keyword = form.word(index, f"one of {', '.join(allowed)}")
        check_keyword(form, keyword, allowed, f"({form.head} ...)")
        if keyword in values:
            raise form.fault(f"{keyword} stands here twice.", keyword)
        if index + 1 == len(form):
            raise form.fault(f"nothing follows {keyword}.", keyword)
        values[keyword] = form.bracketed(form[index + 1])
    return dict.fromkeys(allowed, form.bracketed("")) | values


def typed_list(form: Form, items: Sequence[Form | str], variables: bool = False) -> list[Typed]:
    """Read the likes of `a b - box c`. A name without a type is an `object`."""
    typed: list[Typed] = []
    waiting: list[str] = []
    remaining = iter(items)
    for item in remaining:
        if isinstance(item, Form) and item.head in UNSUPPORTED:
            raise item.unsupported(UNSUPPORTED[item.head])
        if isinstance(item, str) and item[0] == "-":
            types = _either(form, item[1:] or next(remaining, ""))
            typed += [(name, types) for name in waiting]
            waiting = []
        elif isinstance(item, Form) or item[0] == ":" or (item[0] == "?") != variables:
            raise form.unexpected(item, "a variable, such as ?x" if variables else "a name")
        else:
            waiting.append(item)
    return typed + [(name, ("object",)) for name in waiting]


def _either(form: Form, item: Form | str) -> tuple[str, ...]:
    if not item:
        raise form.fault("a type must follow the dash.")
    if isinstance(item, str):
        return (item,)
    if item.head == "fluent":
        raise item.unsupported("numeric fluents")
    if item.head != "either" or len(item) == 1:
        raise form.unexpected(item, "a type, or (either TYPE ...)")
    return tuple(name for inner in item[1:] for name in _either(item, inner))


def declared(kind: str, form: Form, name: str, known: Mapping[str, str]) -> str:
    """Return the spelling in the facts of a name that stands in a form, or refuse it."""
    try:
        return words.declared(kind, name, known)
    except AsprlError as error:
        raise form.fault(str(error), name) from None


def object_types(
    form: Form,
    objects: Mapping[str, str],
    types: Mapping[str, str],
    supertypes: Mapping[str, frozenset[str]],
    known: Mapping[str, frozenset[str]],
) -> dict[str, frozenset[str]]:
    """Return all the types of each object that a section declares, and of those that are `known` already."""
    result = dict(known)
    for name, either in typed_list(form, form[1:]):
        kinds = frozenset[str]().union(*(supertypes[declared("type", form, kind, types)] for kind in either))
        if result.setdefault(objects[name], kinds) != kinds:
            advice = "Give it one type, or write (either A B)."
            raise form.fault(f"{shortened(name)} is declared twice, with different types. {advice}", name)
    return result
