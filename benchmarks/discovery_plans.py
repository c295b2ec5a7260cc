"""A plan checker and a renamer for STRIPS with types, negation, `or`, `=` and costs. It shares no code with asprl."""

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
    """Return {name: its types} for the likes of `a b - t c - (either t u) d`."""
    types, waiting, rest = {}, [], iter([*words, "-", "object"])
    for word in rest:
        if word == "-":
            kind = next(rest)
            for name in waiting:
                types.setdefault(name, set()).update(kind[1:] if isinstance(kind, list) else [kind])
            waiting = []
        else:
            waiting.append(word)
    return types


def ground(atom, binding):
    return tuple(binding.get(word, word) for word in atom)


def holds(formula, binding, state):
    match formula:
        case []:
            return True
        case ["and", *parts]:
            return all(holds(part, binding, state) for part in parts)
        case ["or", *parts]:
            return any(holds(part, binding, state) for part in parts)
        case ["not", part]:
            return not holds(part, binding, state)
        case ["=", *sides]:
            return len(set(ground(sides, binding))) == 1
    return ground(formula, binding) in state


def conjuncts(formula):
    return [one for part in formula[1:] for one in conjuncts(part)] if formula[:1] in ([], ["and"]) else [formula]


def plan_cost(domain_text, problem_text, plan_text):
    """Return what a plan costs, which without a metric is its length, or None if it is not valid."""
    sections = parsed(domain_text)[0][1:] + parsed(problem_text)[0][1:]
    section = {part[0]: part[1:] for part in sections}
    actions = {part[1]: dict(zip(part[2::2], part[3::2], strict=True)) for part in sections if part[0] == ":action"}
    parents = typed(section.get(":types", []))
    objects = typed(section.get(":constants", [])) | typed(section.get(":objects", []))

    def is_a(kinds, wanted):
        return "object" in wanted or kinds & wanted or any(is_a(parents.get(k, set()) - {k}, wanted) for k in kinds)

    state = {tuple(fact) for fact in section[":init"] if fact[0] != "="}
    values = {tuple(fact[1]): fact[2] for fact in section[":init"] if fact[0] == "="}
    plan = parsed(plan_text)
    cost = 0.0
    for name, *arguments in plan:
        parameters = typed(actions[name].get(":parameters", []))
        binding = dict(zip(parameters, arguments, strict=True))
        if not all(is_a(objects[binding[parameter]], kinds) for parameter, kinds in parameters.items()):
            return None
        if not holds(actions[name].get(":precondition", []), binding, state):
            return None
        effects = conjuncts(actions[name][":effect"])
        state -= {ground(effect[1], binding) for effect in effects if effect[0] == "not"}
        state |= {ground(effect, binding) for effect in effects if effect[0] not in ("not", "increase")}
        for amount in [effect[2] for effect in effects if effect[0] == "increase"]:
            cost += float(values[ground(amount, binding)] if isinstance(amount, list) else amount)
    if not holds(section[":goal"][0], {}, state):
        return None
    return cost if ":metric" in section else len(plan)


def renamed(text, salt):
    """Give every predicate, action, type, object and variable a meaningless name, which also shuffles their order."""

    def rename(match):
        word = match[0]
        if word in KEYWORDS or word.startswith(":"):
            return word
        return ("?v" if word.startswith("?") else "n") + sha256(f"{salt} {word}".encode()).hexdigest()[:10]

    return re.sub(r"[^\s()]+", rename, re.sub(r";.*", "", text).lower())
