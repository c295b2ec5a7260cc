"""A plan checker and a renamer for typed STRIPS with negative preconditions. It shares no code with asprl."""

import re
from hashlib import sha256

KEYWORDS = {"define", "domain", "problem", "and", "not", "object", "-"}


def parsed(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text).lower()):
        if token == "(":
            stack.append([])
        elif token == ")":
            done = stack.pop()
            stack[-1].append(done)
        else:
            stack[-1].append(token)
    return stack[0]


def typed(words):
    """Return {name: type} for the likes of `a b - t c`."""
    types, waiting, rest = {}, [], iter(words)
    for word in rest:
        if word == "-":
            types |= dict.fromkeys(waiting, next(rest))
            waiting = []
        else:
            waiting.append(word)
    return types | dict.fromkeys(waiting, "object")


def literals(formula, binding):
    """Return the atoms that a conjunction asserts, and those that it denies."""
    parts = formula[1:] if formula[:1] == ["and"] else [formula]
    asserted = {tuple(binding.get(word, word) for word in part) for part in parts if part[0] != "not"}
    return asserted, {tuple(binding.get(word, word) for word in part[1]) for part in parts if part[0] == "not"}


def is_valid(domain_text, problem_text, plan_text):
    sections = parsed(domain_text)[0][1:] + parsed(problem_text)[0][1:]
    section = {part[0]: part[1:] for part in sections}
    actions = {part[1]: dict(zip(part[2::2], part[3::2], strict=True)) for part in sections if part[0] == ":action"}
    parents = typed(section.get(":types", []))
    objects = typed(section.get(":constants", [])) | typed(section.get(":objects", []))

    def is_a(kind, wanted):
        return kind == wanted or (kind != "object" and is_a(parents.get(kind, "object"), wanted))

    state = set(map(tuple, section[":init"]))
    for name, *arguments in parsed(plan_text):
        parameters = typed(actions[name][":parameters"])
        binding = dict(zip(parameters, arguments, strict=True))
        needed, forbidden = literals(actions[name][":precondition"], binding)
        if not all(is_a(objects[binding[p]], kind) for p, kind in parameters.items()):
            return False
        if not needed <= state or forbidden & state:
            return False
        added, deleted = literals(actions[name][":effect"], binding)
        state -= deleted
        state |= added
    needed, forbidden = literals(section[":goal"][0], {})
    return needed <= state and not forbidden & state


def renamed(text, salt):
    """Give every predicate, action, type, object and variable a meaningless name, which also shuffles their order."""

    def rename(match):
        word = match[0]
        if word in KEYWORDS or word.startswith(":"):
            return word
        return ("?v" if word.startswith("?") else "n") + sha256(f"{salt} {word}".encode()).hexdigest()[:10]

    return re.sub(r"[^\s()]+", rename, re.sub(r";.*", "", text).lower())
