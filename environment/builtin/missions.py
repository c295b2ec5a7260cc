"""Minigrid's mission sentences as facts."""

import re
from functools import lru_cache

from asprl.terms import quoted

_THING = r"(?:the|a) (red|green|blue|purple|yellow|grey) (key|ball|box|door)"
_SENTENCES = {
    r".*\bgoal\b.*": ["mission(reach,goal)"],
    rf"(?:pick up|(?:go )?get|(?:go |you must )?fetch) {_THING}": ["mission(pickup,{1}({0}))"],
    rf"go to {_THING}": ["mission(goto,{1}({0}))"],
    rf"put {_THING} (?:near|next to) {_THING}": ["mission(put,{1}({0}))", "mission(near,{3}({2}))"],
    rf"open {_THING}": ["mission(open,{1}({0}))"],
    rf"open {_THING} then {_THING}": ["mission(open,{1}({0}))", "mission(thenOpen,{3}({2}))"],
    r"open the door": ["mission(open,door)"],
    r"go to the matching object.*": ["mission(match,object)"],
}


@lru_cache(maxsize=1024)
def mission_facts(mission: str) -> tuple[str, ...]:
    """Return mission(Verb,Target) facts; a sentence of another form becomes mission(other,"text")."""
    for sentence, facts in _SENTENCES.items():
        if words := re.fullmatch(sentence, mission):
            return tuple(fact.format(*words.groups()) for fact in facts)
    return (f"mission(other,{quoted(mission)})",)
