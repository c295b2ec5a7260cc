"""The mission sentences of Minigrid and BabyAI as facts. docs/minigrid.md explains them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count, product

from asprl.errors import AsprlError, shortened
from asprl.programs import code_of
from asprl.protocols import Abstractor
from asprl.records import State, View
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
_ON_THE_WAY = (
    "avoid the lava and",
    "find the opening and",
    "use the key to open the door and then",
    "traverse the (?:rooms|maze) to",
    f"{_KEY_ROOM}, unlock the {_COLOUR} door and",
)
_ONLY_THE_GOAL = (
    rf"(?i)(?:(?:{'|'.join(_ON_THE_WAY)}) )?"
    r"(?:(?:get|go|move|walk|navigate) to|reach|find) (?:the |a )?(?:green )?goal(?: square)?[.!]?"
)
"""Other sentences that speak of the goal may ask for more, or for keeping away from it."""
_TEXT = "mission(other,"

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
    """Return mission/2 for a simple sentence, its text unless that says it all, and its parse, if it has one."""
    simple = _simple_facts(mission)
    if not simple or ("mission(reach,goal)" in simple and not re.fullmatch(_ONLY_THE_GOAL, mission.strip())):
        simple.append(f"{_TEXT}{quoted(mission)})")
    hints = [f"keyRoom({key},{room})" for key, room in re.findall(_KEY_ROOM, mission)]
    return (*simple, *_instruction_facts(mission), *hints)


def guarding_missions(abstractor: Abstractor, text: str) -> Abstractor:
    """Return an abstractor that refuses sentences without a parse, if its program `text` relies on the parse alone."""
    code = "".join(code_of(text).split())
    return _MissionGuard(abstractor) if "instruction(" in code and _TEXT not in code else abstractor


class _MissionGuard:
    def __init__(self, abstractor: Abstractor) -> None:
        self._abstractor = abstractor

    def abstract(self, states: Sequence[State]) -> list[View]:
        for state in states:
            _require_understood(state.fixed)
        return self._abstractor.abstract(states)


@lru_cache(maxsize=1024)
def _require_understood(fixed: frozenset[str]) -> None:
    texts = [fact.removeprefix(_TEXT).removesuffix(")") for fact in fixed if fact.startswith(_TEXT)]
    if texts and texts != ['""'] and not any(fact.startswith("instruction(") for fact in fixed):
        raise AsprlError(
            f"The mission {shortened(texts[0], 200)} is not understood, so this abstraction cannot follow it. Word it "
            'as Minigrid or BabyAI would, such as "get to the goal" or "pick up the red ball". Or write an abstraction '
            'that reads the fact mission(other,"the sentence").',
            "bad_world",
        )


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
