import inspect
import json
import re
import typing
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

from wit_world.imports import call

from . import _docs, _event_loop
from ._access import Access
from ._content import BLOCKS
from ._types import Schema, Shape, fields_of, is_record, shape_of

Completer = Callable[[str, dict[str, str]], Iterable[str] | Awaitable[Iterable[str]]]

C = TypeVar("C", bound=Completer)
F = TypeVar("F", bound=Callable[..., object])
S = TypeVar("S")

_VARIABLE = re.compile(r"\{(\+?)(\w+)\}")


class Function:
    """A tool, prompt or resource, described when the plugin is built."""

    def __init__(self, run: Callable[..., object], name: str | None, title: str | None) -> None:
        self.name = name or run.__name__
        self.title = title
        self.description = _docs.parse(run.__doc__)[0]
        if not self.description:
            raise TypeError(f"{run.__name__} needs a docstring: it tells a model what this does and when to pick it")
        self.parameters = fields_of(run)
        self.run = run
        self.completers: dict[str, Completer] = {}

    def __call__(self, arguments: dict[str, Any]) -> object:
        return _event_loop.result_of(self.run(**self.parameters.load(arguments)))

    def complete(self, argument: str, typed: str, known: dict[str, str]) -> list[str]:
        """Without a function of its own, an argument is completed from its type's choices."""
        if argument in self.completers:
            values = _event_loop.result_of(self.completers[argument](typed, known))
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise TypeError(f"the completion of `{argument}` must return a list of str")
            return [str(value) for value in values]
        schema = self.parameters.schema["properties"].get(argument, {})
        choices = [choice for member in schema.get("anyOf", [schema]) for choice in member.get("enum", [])]
        return [choice for choice in choices if isinstance(choice, str) and choice.startswith(typed)]

    def require_text_parameters(self) -> None:
        for name, schema in self.parameters.schema["properties"].items():
            if not any(member.get("type") == "string" for member in schema.get("anyOf", [schema])):
                raise TypeError(f"{self.name}: `{name}` must be a str, since prompts and resources get only text")


@dataclass
class Tool:
    function: Function
    output_schema: Schema | None
    annotations: dict[str, bool]


@dataclass
class Resource:
    function: Function
    uri: str
    mime_type: str | None
    pattern: re.Pattern[str]


class Plugin(Generic[S]):
    """A plugin's tools, prompts and resources. `src/plugin.py` makes one, named `plugin`.

    Args:
        settings: A dataclass of what the user may set in Cubby's config.
        access: What the plugin asks the user for.
    """

    def __init__(self, *, settings: type[S] | None = None, access: Sequence[Access] = ()) -> None:
        self.access = list(access)
        self.settings_shape: Shape | None = shape_of(settings) if settings else None
        self.tools: dict[str, Tool] = {}
        self.prompts: dict[str, Function] = {}
        self.resources: dict[str, Resource] = {}

    def settings(self) -> S:
        """The user's settings. Call it inside a tool: there are none while the plugin is built."""
        if self.settings_shape is None:
            raise TypeError("declare the settings first, with Plugin(settings=YourDataclass)")
        return typing.cast(S, self.settings_shape.load(json.loads(call.settings())))

    @overload
    def tool(self, function: F, /) -> F: ...

    @overload
    def tool(
        self,
        /,
        *,
        name: str | None = None,
        title: str | None = None,
        read_only: bool = False,
        destructive: bool = False,
        idempotent: bool = False,
        open_world: bool = False,
    ) -> Callable[[F], F]: ...

    def tool(
        self,
        function: Callable[..., object] | None = None,
        /,
        *,
        name: str | None = None,
        title: str | None = None,
        read_only: bool = False,
        destructive: bool = False,
        idempotent: bool = False,
        open_world: bool = False,
    ) -> Callable[..., object]:
        """Makes a function a tool. One that returns a dataclass or a TypedDict gives a structured result."""
        annotations = {"readOnlyHint": read_only, "openWorldHint": open_world}
        if not read_only:
            annotations |= {"destructiveHint": destructive, "idempotentHint": idempotent}

        def add(run: F) -> F:
            described = Function(run, name, title)
            returns = typing.get_type_hints(run).get("return")
            schema = shape_of(returns).schema if is_record(returns) and returns not in BLOCKS else None
            _add(self.tools, described.name, Tool(described, schema, annotations))
            return run

        return add(function) if function else add

    @overload
    def prompt(self, function: F, /) -> F: ...

    @overload
    def prompt(self, /, *, name: str | None = None, title: str | None = None) -> Callable[[F], F]: ...

    def prompt(
        self, function: Callable[..., object] | None = None, /, *, name: str | None = None, title: str | None = None
    ) -> Callable[..., object]:
        """Makes a function a prompt. It returns a str or a list of `Message`."""

        def add(run: F) -> F:
            described = Function(run, name, title)
            described.require_text_parameters()
            _add(self.prompts, described.name, described)
            return run

        return add(function) if function else add

    def resource(
        self, uri: str, *, name: str | None = None, title: str | None = None, mime_type: str | None = None
    ) -> Callable[[F], F]:
        """Serves a function's result at `uri`. Each `{name}` or `{+path}` in it is passed as an argument."""

        def add(run: F) -> F:
            described = Function(run, name, title)
            described.require_text_parameters()
            pattern = _pattern(uri)
            if set(pattern.groupindex) != set(described.parameters.schema["properties"]):
                raise TypeError(f"{described.name}: its parameters must be the variables of {uri}")
            _add(self.resources, uri, Resource(described, uri, mime_type, pattern))
            return run

        return add

    def completion(self, target: str, argument: str) -> Callable[[C], C]:
        """Suggests values for an argument of a prompt, given by its name, or of a resource, given by its URI template.

        The function gets what was typed so far, and the arguments that are already filled in. It returns the values,
        best first.
        """
        function = self.resources[target].function if target in self.resources else self.prompts.get(target)
        if function is None:
            raise TypeError(f"{target} is no prompt's name and no resource's URI. Define it above its completion")
        if argument not in function.parameters.schema["properties"]:
            raise TypeError(f"{target} has no argument `{argument}` to complete")

        def add(complete: C) -> C:
            try:
                inspect.signature(complete).bind("", {})
            except TypeError:
                raise TypeError(f"the completion of `{argument}` must take two parameters: typed and known") from None
            completer: Completer = complete
            _add(function.completers, argument, completer)
            return complete

        return add


def _add(known: dict[str, S], name: str, item: S) -> None:
    if name in known:
        raise TypeError(f"{name} is defined twice")
    known[name] = item


def _pattern(uri: str) -> re.Pattern[str]:
    if "{" in _VARIABLE.sub("", uri):
        raise TypeError(f"{uri} may hold only variables such as {{name}} and {{+path}}")
    first, *rest = _VARIABLE.split(uri)
    pattern = re.escape(first)
    for plus, name, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        pattern += f"(?P<{name}>{'.+' if plus else '[^/]+'}){re.escape(text)}"
    return re.compile(pattern)
