"""A circuit as straight-line Python: over plain numbers for one state, or over NumPy's arrays for many.

    a | (b ^ Bernoulli(0.3))    (T[0] or (T[1] and (U[0] < 0.3)))    (T[0] | (T[1] & (U[0] < 0.3)))

Both do the same arithmetic in the same order, so the same luck gives the same result. The text holds only numbers
and names that are made here: nothing that a user wrote.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import inf, nan
from typing import Any

import numpy as np

from asprl.environment.rddl.circuit import Gate, Value, Vector, bounds, divide, gates_of, is_truth, is_whole
from asprl.environment.rddl.functions import Function

Compiled = Callable[..., tuple[Any, ...]]
"""It takes a vector for each `Vector`, in their order, as far as it reads them, and returns the roots' values."""

_VECTORS = dict(zip(Vector, "TNAUH", strict=True))
_SIGNS = {"sum": "+", "product": "*", "quotient": "/", "less": "<", "at_most": "<=", "equal": "=="}
_MAX_NESTING = 12
_OPERANDS_IN_A_ROW = 40
"""Python's own compiler recurses once for each operand, at each level."""
_VARIABLE = re.compile(r"\bv[0-9]+")
_BYTE = np.iinfo(np.int8)


def for_one(roots: Sequence[Value]) -> Compiled:
    return _ScalarWriter().compile(roots)


def for_many(roots: Sequence[Value]) -> Compiled:
    """Each vector has a column for each state. A root that is constant comes back as a single number."""
    return _ArrayWriter().compile(roots)


class _CodeWriter:
    """A gate that is used once is written where it is used, so that `and`, `or` and `if` can skip it."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._texts: dict[Gate, str] = {}
        self._scope: dict[str, Any] = {"inf": inf, "nan": nan}
        self._uses_numpy = False

    def compile(self, roots: Sequence[Value]) -> Compiled:
        gates = gates_of(roots)
        uses = Counter([*roots, *(argument for gate in gates for argument in gate.arguments)])
        depths: dict[Gate, int] = {}
        for gate in gates:
            text = f"{_VECTORS[gate.arguments[0]]}[{gate.arguments[1]}]" if gate.operator == "input" else None
            text = self._as_input(gate, text) if text else self._expression(gate)
            depth = 1 + max(depths.get(argument, 0) for argument in gate.arguments)
            if uses[gate] == 1 and depth < _MAX_NESTING:
                depths[gate] = depth
            else:
                text = self._variable(text)
            self._texts[gate] = text
        self._lines.append(f"return ({''.join(f'{self._text(root)}, ' for root in roots)})")
        header = f"def compiled({', '.join(f'{name}=()' for name in _VECTORS.values())}):"
        exec("\n ".join([header, *self._body()]), self._scope)
        compiled: Compiled = self._scope["compiled"]
        return np.errstate(all="ignore")(compiled) if self._uses_numpy else compiled

    def _as_input(self, gate: Gate, text: str) -> str:
        return text

    def _expression(self, gate: Gate) -> str:
        raise NotImplementedError

    def _body(self) -> list[str]:
        return self._lines

    def _text(self, value: Value) -> str:
        if isinstance(value, Gate):
            return self._texts[value]
        return repr(value) if isinstance(value, bool) else f"({float(value)!r})"

    def _variable(self, text: str) -> str:
        name = f"v{len(self._lines)}"
        self._lines.append(f"{name} = {text}")
        return name

    def _named(self, function: Callable[..., Any]) -> str:
        name = f"f{len(self._scope)}"
        self._scope[name] = function
        return name

    def _joined(self, sign: str, operands: Sequence[str]) -> str:
        text = operands[0]
        for start in range(1, len(operands), _OPERANDS_IN_A_ROW):
            first = text if start == 1 else self._variable(text)
            text = f"({f' {sign} '.join([first, *operands[start : start + _OPERANDS_IN_A_ROW]])})"
        return text


class _ScalarWriter(_CodeWriter):
    def _expression(self, gate: Gate) -> str:
        if gate.operator == "call":
            function, *arguments = gate.arguments
            self._uses_numpy |= function.of_floats is None
            # NumPy would take the root of a truth value in 16 bits.
            texts = [f"{self._text(value)}{' + 0.0' if is_whole(value) else ''}" for value in arguments]
            return f"{self._named(function.scalar())}({', '.join(texts)})"
        texts = [self._text(argument) for argument in gate.arguments]
        match gate.operator:
            case "negation":
                return f"(not {texts[0]})"
            case "all" | "any":
                return self._joined("and" if gate.operator == "all" else "or", texts)
            case "choice":
                return f"({texts[1]} if {texts[0]} else {texts[2]})"
            case "item":
                return f"{texts[0]}[{gate.arguments[1]}]"
            case "quotient" if bounds(gate.arguments[1])[0] <= 0:
                return f"{self._named(divide)}({', '.join(texts)})"
        return self._joined(_SIGNS[gate.operator], texts)


class _ArrayWriter(_CodeWriter):
    """Small whole numbers are kept in bytes, on which NumPy is eight times as quick as on floats."""

    def __init__(self) -> None:
        super().__init__()
        self._scope |= {"byte": np.int8, "where": np.where, "pick": _pick}
        self._uses_numpy = True
        self._bytes: set[Gate] = set()

    def _as_input(self, gate: Gate, text: str) -> str:
        if gate.is_truth or not _fits_byte(gate):
            return text
        self._bytes.add(gate)
        return f"{text}.astype(byte)"

    def _expression(self, gate: Gate) -> str:
        arguments = gate.arguments
        match gate.operator:
            case "negation":
                return f"(~{self._text(arguments[0])})"
            case "all" | "any":
                return self._joined("&" if gate.operator == "all" else "|", list(map(self._text, arguments)))
            case "item":
                return f"{self._text(arguments[0])}[{arguments[1]}]"
            case "call":
                function: Function = arguments[0]
                return f"{self._named(function.of_arrays)}({', '.join(map(self._as_float, arguments[1:]))})"
        operands = arguments[1:] if gate.operator == "choice" else arguments
        in_bytes = _fits_byte(gate) and all(map(self._is_in_bytes, operands))
        texts = list(map(self._as_byte if in_bytes else self._as_float, operands))
        if in_bytes and not gate.is_truth:
            self._bytes.add(gate)
        if gate.operator == "choice":
            return f"{'pick' if in_bytes else 'where'}({self._text(arguments[0])}, {', '.join(texts)})"
        return self._joined(_SIGNS[gate.operator], texts)

    def _body(self) -> list[str]:
        """Free each array after its last use, so that those in use stay in the processor's cache."""
        body = [self._lines[-1]]
        used_later = set(_VARIABLE.findall(body[0]))
        for line in reversed(self._lines[:-1]):
            finished = set(_VARIABLE.findall(line)) - used_later
            used_later |= finished
            body.append(f"{line}; del {', '.join(finished)}" if finished else line)
        return body[::-1]

    def _is_in_bytes(self, value: Value) -> bool:
        return value.is_truth or value in self._bytes if isinstance(value, Gate) else _fits_byte(value)

    def _as_byte(self, value: Value) -> str:
        if not isinstance(value, Gate):
            return f"({int(value)})"
        return f"{self._text(value)}.view(byte)" if value.is_truth else self._text(value)

    def _as_float(self, value: Value) -> str:
        if not isinstance(value, Gate):
            return self._text(float(value))
        return f"{self._text(value)}.astype(float)" if is_truth(value) or value in self._bytes else self._text(value)


def _fits_byte(value: Value) -> bool:
    low, high = bounds(value)
    return is_whole(value) and _BYTE.min <= low and high <= _BYTE.max


def _pick(test: Any, yes: Any, no: Any) -> Any:
    """Do as `np.where` does for bytes, without its branches. What wraps around here wraps back."""
    return no + test.view(np.int8) * np.subtract(yes, no, dtype=np.int8)
