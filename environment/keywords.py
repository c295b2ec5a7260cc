"""Which keywords a class or a function takes."""

import inspect
from collections.abc import Callable
from typing import Any


def keywords_of(maker: Callable[..., Any], closed: bool = False) -> set[str] | None:
    """Follow `**keywords` up through a class's bases. Return nothing if any would be taken, unless `closed`."""
    known: set[str] = set()
    if isinstance(maker, type):
        own = [vars(kind)["__init__"] for kind in maker.__mro__[:-1] if "__init__" in vars(kind)]
        signatures = [list(inspect.signature(method).parameters.values())[1:] for method in own]
    else:
        signatures = [list(inspect.signature(maker).parameters.values())]
    for parameters in signatures:
        known |= {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
        if not any(p.kind == p.VAR_KEYWORD for p in parameters):
            return known
    return None if signatures and not closed else known
