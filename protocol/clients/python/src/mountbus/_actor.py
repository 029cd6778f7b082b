"""What an actor's author writes, and how it is declared to the server."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NotRequired, Protocol, TypedDict, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from ._error import BusError
from .protocol import Effect

Function = TypeVar("Function", bound=Callable[..., Any])

MARK = "__mountbus__"
SNAPSHOT = "$snapshot"


class Caller(TypedDict):
    """Who calls, as the server has established it."""

    user: str
    agent: NotRequired[str]
    """The agent that calls on the user's behalf."""
    project: NotRequired[str]
    claims: NotRequired[Any]
    """What the host's own sign-in knows of the user."""


class Publisher(Protocol):
    def publish(self, event: object, user: str | None = None) -> None: ...


@dataclass
class Call:
    """An op or a snapshot gets this if it has a parameter of this type."""

    caller: Caller
    _mounted: Publisher
    cancelled: bool = False
    """The caller has cancelled, left or run out of time. A write should not stop halfway for it."""

    def publish(self, event: object, user: str | None = None) -> None:
        """Sends an event to the mount's subscribers; with `user`, to that user's alone."""
        self._mounted.publish(event, user)


def op(
    effect: Effect, *, name: str | None = None, deadline: float | None = None, people_only: bool = False
) -> Callable[[Function], Function]:
    """Makes a method an op. Its docstring describes it, its parameters are its payload, and a generator streams.

    `deadline` is in seconds, and by default 30. No agent may call an op that is `people_only`.
    """
    if effect not in get_args(Effect):
        raise TypeError('An op needs its effect: @op("read"), @op("write") or @op("dangerous").')

    def mark(function: Function) -> Function:
        options: dict[str, object] = {
            "name": name or function.__name__,
            "effect": effect,
            "peopleOnly": people_only,
        }
        if deadline is not None:
            options["deadlineMs"] = round(deadline * 1000)
        setattr(function, MARK, options)
        return function

    return mark


def snapshot(function: Function) -> Function:
    """Marks the method that gives the state which a model or a person is shown. Nothing else is."""
    return op("read", name=SNAPSHOT)(function)


class Handler:
    """A marked method, with what its signature says."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method, self.options = method, getattr(method, MARK)
        self.is_stream = inspect.isasyncgenfunction(method) or inspect.isgeneratorfunction(method)
        self.is_async = inspect.isasyncgenfunction(method) or inspect.iscoroutinefunction(method)
        hints = get_type_hints(method, include_extras=True)
        self._returns = hints.pop("return", Any)
        self._call_parameters = [name for name, hint in hints.items() if hint is Call]

        def collect(**arguments: Any) -> dict[str, Any]:
            return arguments

        fields = [
            field if field.kind is field.VAR_KEYWORD else field.replace(kind=field.KEYWORD_ONLY)
            for field in inspect.signature(method).parameters.values()
            if field.name not in self._call_parameters
        ]
        collect.__signature__ = inspect.Signature(fields)  # type: ignore[attr-defined]
        collect.__annotations__ = hints
        self._input: TypeAdapter[dict[str, Any]] = TypeAdapter(collect)  # type: ignore[arg-type]

    def declare(self) -> dict[str, Any]:
        returns = next(iter(get_args(self._returns)), Any) if self.is_stream else self._returns
        output = TypeAdapter(returns).json_schema(mode="serialization")
        return {
            **self.options,
            "description": inspect.getdoc(self.method) or "",
            "inputSchema": self._input.json_schema(),
            "itemSchema" if self.is_stream else "outputSchema": output,
        }

    def arguments(self, payload: object, call: Call) -> dict[str, Any]:
        if not isinstance(payload, dict | None):
            raise BusError("the payload must be an object", "bad_payload")
        try:
            fields = self._input.validate_python(payload or {})
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise BusError("; ".join(problems), "bad_payload") from None
        return fields | dict.fromkeys(self._call_parameters, call)


def handlers_of(actor: object) -> dict[str, Handler]:
    # Looking statically runs none of its properties.
    members = inspect.getmembers_static(actor, lambda member: inspect.isroutine(member))
    methods = (
        getattr(actor, name) for name, member in members if hasattr(getattr(member, "__func__", member), MARK)
    )
    return {handler.options["name"]: handler for handler in map(Handler, methods)}


def declare(actor: object, handlers: dict[str, Handler]) -> dict[str, Any]:
    """The payload of `$mount`."""
    return {
        "componentClass": type(actor).__name__,
        "description": inspect.cleandoc(actor.__doc__ or ""),
        "ops": [handler.declare() for name, handler in handlers.items() if name != SNAPSHOT],
    }
