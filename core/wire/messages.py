"""The shape of every message."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field

from asprl import limits
from asprl.errors import AsprlError, shortened
from asprl.records import Answers, Description, View

VERSION = 1
_NESTING = 16

Count = Annotated[int, Meta(ge=0, le=2**32 - 1)]
StepLimit = Annotated[int, Meta(ge=1, le=2**32 - 1)]
Atoms = tuple[str, ...]
Foreseen = tuple[str, Atoms, float]
"""A step that a server has played ahead: its action, and the facts and the reward that it gives."""
T = TypeVar("T")


class Fault(Struct, omit_defaults=True):
    code: str
    message: str
    attachment: str = ""
    where: str = ""
    reason: str = ""

    @classmethod
    def of(cls, error: AsprlError) -> "Fault":
        reason = "" if error.reason == str(error) else error.reason
        return cls(error.code, str(error), error.attachment, error.where, reason)

    def error(self) -> AsprlError:
        return AsprlError(self.message, self.code, self.attachment, self.where, self.reason)


class Request(Struct, kw_only=True, omit_defaults=True):
    v: int
    id: Annotated[int, Meta(ge=0)] = 0
    type: str
    stream: Annotated[str, Meta(max_length=100)] = ""


class Reply(Struct, kw_only=True, omit_defaults=True):
    v: int
    id: int
    error: Fault | None = None


class Pong(Reply, kw_only=True):
    service: str
    pending: bool
    """Whether the server holds an unanswered request from this connection."""
    workers: int | None = None
    solver: str | None = None


# The environment


class Describe(Request, kw_only=True):
    env: str
    max_steps: StepLimit | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""


class Described(Reply, kw_only=True):
    description: Description


class Reset(Struct, tag="reset", omit_defaults=True, gc=False):
    env: str
    seed: Count = 0
    episode: Count = 1
    trial: Count = 0
    max_steps: StepLimit | None = None
    session: str = ""
    split: bool = False
    ahead: bool = False
    replay: Atoms = ()
    parameters: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""


class Step(Struct, tag="step", omit_defaults=True, gc=False):
    session: str
    step: int
    action: str
    skipped: Atoms = ()


class Play(Request, kw_only=True):
    moves: list[Reset | Step]


class Played(Struct, gc=False):
    """Fields that most steps lack are left out; the others are always sent."""

    state: Atoms = ()
    actions: Atoms = ()
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    success: bool = False
    signal: tuple[float, float] | UnsetType = UNSET
    session: str | UnsetType = UNSET
    fixed: Atoms | UnsetType = UNSET
    deterministic: int | UnsetType = UNSET
    luck: list[int] | UnsetType = UNSET
    ahead: list[Foreseen] | UnsetType = UNSET
    exception: bool | UnsetType = UNSET
    error: Fault | UnsetType = UNSET


class Outcomes(Reply, kw_only=True):
    results: list[Played]


class Close(Request, kw_only=True):
    sessions: Atoms


# The abstraction service


class Query(Struct, omit_defaults=True, gc=False):
    state: Atoms
    actions: Atoms = ()
    fixed: str = ""


class Ask(Request, kw_only=True):
    """The requests `abstract` and `solve`."""

    states: list[Query]
    program: str | None = None
    text: str | None = None
    show: Atoms = ()
    fixed: list[Atoms] = field(default_factory=list)


class Viewed(Struct, gc=False):
    state: str = ""
    actions: dict[str, Atoms] = field(default_factory=dict)
    tied: bool = False
    remember: Atoms | UnsetType = UNSET
    forget: Atoms | UnsetType = UNSET
    wraps: Atoms | UnsetType = UNSET
    last_resort: bool | UnsetType = UNSET
    rests: Atoms | UnsetType = UNSET
    error: Fault | UnsetType = UNSET

    @classmethod
    def of(cls, view: View) -> "Viewed":
        remember = UNSET if view.remember is None else view.remember
        return cls(
            view.label,
            view.actions,
            view.tied,
            remember,
            view.forget or UNSET,
            view.wraps or UNSET,
            view.last_resort or UNSET,
            view.rests or UNSET,
        )

    def view(self) -> View:
        remember = None if self.remember is UNSET else self.remember
        return View(
            self.state,
            self.actions,
            self.tied,
            remember,
            self.forget or (),
            self.wraps or (),
            self.last_resort is True,
            self.rests or (),
        )


class Solved(Struct, gc=False):
    answers: Answers = ()
    error: Fault | UnsetType = UNSET


class Views(Reply, kw_only=True):
    results: list[Viewed]
    serves: str = ""
    """The fingerprint of the server's default program."""


class Solutions(Reply, kw_only=True):
    results: list[Solved]


class Served(Reply, kw_only=True):
    """The server's default program. `none` has a name and no text."""

    name: str | None
    text: str | None


def name_of(lines: Iterable[str]) -> str:
    """Name content: a program's text, or sorted facts."""
    return sha256("\n".join(lines).encode()).hexdigest()[:32]


def check_parameters(parameters: Mapping[str, Any]) -> None:
    """Refuse values that the protocol does not carry."""
    for key, value in parameters.items():
        if not _is_plain(value, _NESTING):
            raise AsprlError(
                f"The parameter {shortened(key)!r} cannot be sent to an environment server, which takes only "
                "none, booleans, numbers of 64 bits, text, and lists of these.",
                "bad_message",
            )


def _is_plain(value: object, nesting: int) -> bool:
    if isinstance(value, list | tuple):
        return nesting > 0 and all(_is_plain(item, nesting - 1) for item in value)
    if isinstance(value, int):
        return -(2**63) <= value < 2**64
    return value is None or type(value) in (float, str)


encode = msgspec.msgpack.Encoder().encode


def decode(data: bytes, shape: type[T]) -> T:
    if len(data) > limits.MESSAGE_BYTES and issubclass(shape, Request):
        raise too_large()
    try:
        message: T = _decoder(shape)(data)  # type: ignore[arg-type]
    except msgspec.ValidationError as error:
        raise AsprlError(f"The message has the wrong shape: {error}.", "bad_message") from None
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise AsprlError(f"The message is not msgpack: {error}.", "bad_message") from None
    return message


def unknown_type(service: str, request: Request) -> AsprlError:
    return AsprlError(f"This is an {service} server: it has no {shortened(request.type)!r}.", "unknown_type")


def too_large() -> AsprlError:
    return AsprlError(
        f"A request may have at most {limits.MESSAGE_BYTES:,} bytes, in {limits.MESSAGE_FRAMES} frames.", "too_large"
    )


def read_envelope(data: bytes) -> Request:
    request = decode(data, Request)
    if request.v != VERSION:
        raise AsprlError(f"This server speaks version {VERSION}, not {request.v}.", "bad_version")
    return request


def refusal(data: bytes, error: AsprlError) -> bytes:
    """Return the error reply to a request, with its id if that much can be read."""
    try:
        number = decode(data, _Numbered).id
    except AsprlError:
        number = 0
    return encode(Reply(v=VERSION, id=number, error=Fault.of(error)))


class _Numbered(Struct):
    id: int = 0


@lru_cache
def _decoder(shape: type) -> Callable[[bytes], Any]:
    return msgspec.msgpack.Decoder(shape).decode
