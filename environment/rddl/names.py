"""How RDDL's names are spelt in the facts."""

import re
from collections.abc import Iterable, Mapping, Sequence

from asprl.environment.words import RESERVED, fault_at, spellings
from asprl.errors import shortened

NOOP = "noop"
CHOSEN = "chosen"
NUMBERS = range(-(2**31), 2**31)
"""Those that clingo has."""

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_NUMBER = re.compile(r"0|-?[1-9][0-9]*")


def type_spellings(types: Iterable[str]) -> dict[str, str]:
    return spellings(types, lower=_lower)


def fluent_spellings(actions: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Actions choose first."""
    taken = [*RESERVED, NOOP, CHOSEN]
    first = spellings(actions, taken, _lower)
    return first | spellings(others, [*taken, *first.values()], _lower)


def object_spellings(enumerations: Mapping[str, Sequence[str]], objects: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The domain's values choose first, so that they mean the same in every instance. `@4` is the number 4."""
    values = [value for listed in enumerations.values() for value in listed]
    numbers = {value: str(value) for value in values if _NUMBER.fullmatch(value)}
    for number in numbers:
        if int(number) not in NUMBERS:
            raise fault_at(number, f"@{shortened(number)} does not fit the 32 bits that a number in a fact has.")
    first = numbers | spellings([value for value in values if value not in numbers], lower=_lower)
    others = [name for listed in objects.values() for name in listed if name not in first]
    return first | spellings(others, first.values(), _lower)


def _lower(name: str) -> str:
    return _HUMP.sub("_", name).lower()
