"""The mission sentences of Minigrid and BabyAI as facts. docs/minigrid.md explains them."""

import logging
import re
from functools import lru_cache
from itertools import count, product

from asprl.errors import shortened
from asprl.terms import quoted

MISSION_PREDICATES = ("mission/2", "instruction/2", "precedes/2", "keyRoom/2")

_COLOUR = "(red|green|blue|purple|yellow|grey)"
_FETCH = "(?:pick up|(?:go )?get|(?:go |you must )?fetch)"

_THING = rf"(?:the|a) {_COLOUR} (key|ball|box|door)"
_SIMPLE_SENTENCES = {
    r".*\bgoal\b.*": ["mission(reach,goal)"],
    rf"{_FETCH} {_THING}": ["mission(pickup,{1}({0}))"],
    rf"go to {_THING}": ["mission(goto,{1}({0}))"],
    rf"put {_THING} (?:near|next to) {_THING}": ["mission(put,{1}({0}))", "mission(near,{3}({2}))"],
    rf"open {_THING}": ["mission(open,{1}({0}))"],
    rf"open {_THING} then {_THING}": ["mission(open,{1}({0}))", "mission(thenOpen,{3}({2}))"],
    r"open the door": ["mission(open,door)"],
    r"go to the matching object.*": ["mission(match,object)"],
}
_KEY_ROOM = rf"get the {_COLOUR} key from the {_COLOUR} room\b"

_PLACES = {" on your left": "left", " on your right": "right", " in front of you": "front", " behind you": "behind"}
_DESCRIPTION = rf"(?:the|an?) (?:{_COLOUR} )?(key|ball|box|door|object)({'|'.join(_PLACES)})?"
_CLAUSES = {
    rf"go to {_DESCRIPTION}": "goto",
    rf"{_FETCH} {_DESCRIPTION}": "pickup",
    rf"open {_DESCRIPTION}": "open",
    rf"put {_DESCRIPTION} next to {_DESCRIPTION}": "putNext",
    rf"put {_DESCRIPTION} near {_DESCRIPTION}": "putNear",
}


@lru_cache(maxsize=1024)
def mission_facts(mission: str) -> tuple[str, ...]:
    """Return mission/2 for a simple sentence, or else mission(other,"text"), and its parse, if it has one."""
    simple, parsed = _simple_facts(mission), _instruction_facts(mission)
    if mission and not simple and not parsed:
        _not_understood(mission)
    hints = [f"keyRoom({key},{room})" for key, room in re.findall(_KEY_ROOM, mission)]
    return (*(simple or [f"mission(other,{quoted(mission)})"]), *parsed, *hints)


def _simple_facts(mission: str) -> list[str]:
    for sentence, facts in _SIMPLE_SENTENCES.items():
        if words := re.fullmatch(sentence, mission):
            return [fact.format(*words.groups()) for fact in facts]
    return []


def _instruction_facts(mission: str) -> list[str]:
    """Number the clauses as they are written. `and` binds more tightly than `then`, and that than `after you`."""
    mission = re.sub(r"^(open .* door) then (the .* door)$", r"\1, then open \2", mission)
    numbers, facts = count(1), []
    stages: list[list[int]] = []
    for part in mission.split(" after you "):
        earlier = []
        for stage in re.split(r",? then ", part):
            numbered = {next(numbers): _instruction(clause) for clause in stage.split(" and ")}
            if None in numbered.values():
                return []
            facts += [f"instruction({number},{instruction})" for number, instruction in numbered.items()]
            earlier.append(list(numbered))
        stages = earlier + stages
    for i, stage_numbers in enumerate(stages):
        later = [number for following in stages[i + 1 :] for number in following]
        facts += [f"precedes({first},{second})" for first, second in product(stage_numbers, later)]
    return facts


def _instruction(clause: str) -> str | None:
    for pattern, verb in _CLAUSES.items():
        if found := re.fullmatch(pattern, clause):
            words = found.groups()
            descriptions = [_description(*words[i : i + 3]) for i in range(0, len(words), 3)]
            return f"{verb}({','.join(descriptions)})"
    return None


def _description(colour: str | None, kind: str, place: str | None) -> str:
    return f"({'any' if kind == 'object' else kind},{colour or 'any'},{_PLACES[place] if place else 'any'})"


class _FirstOnly:
    """Warns of the first sentence that is not understood. A task may make up a new one for each episode."""

    warned = False

    def __call__(self, mission: str) -> None:
        if not self.warned:
            self.warned = True
            logging.getLogger("asprl").warning(
                "The mission %r is not understood, so the built-in abstractions cannot follow it. It reaches a program "
                'as mission(other,"text"). docs/minigrid.md lists the sentences that are parsed.',
                shortened(mission, 200),
            )


_not_understood = _FirstOnly()
