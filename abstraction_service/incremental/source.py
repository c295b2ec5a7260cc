"""Python source in the making.

No text from a program or a state ever enters it: values live in the function's globals, under generated names.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from asprl.abstraction_service.incremental.clock import Unsupported


class GeneratedCode:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.depth = 1
        self._globals: dict[str, Any] = {}
        self._numbers = count()

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def value(self, value: object) -> str:
        """Return a name for any Python value."""
        name = self.name("c")
        self._globals[name] = value
        return name

    def line(self, text: str) -> None:
        self.lines.append("    " * self.depth + text)

    def enter(self, header: str) -> None:
        """Put all that follows inside a loop or a condition, until the scope ends."""
        self.line(f"{header}:")
        self.depth += 1

    @contextmanager
    def scope(self) -> Iterator[None]:
        depth = self.depth
        yield
        self.depth = depth

    def function(self, parameters: Iterable[str]) -> Callable[..., Any]:
        text = "\n".join([f"def generated({', '.join(parameters)}):", *self.lines])
        try:
            exec(compile(text, "<generated>", "exec"), self._globals)
        except SyntaxError as error:
            raise Unsupported(f"Python cannot compile it ({error.msg})") from None
        function: Callable[..., Any] = self._globals["generated"]
        return function


def as_tuple(items: Iterable[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def as_row(items: list[str]) -> str:
    return items[0] if len(items) == 1 else as_tuple(items)
