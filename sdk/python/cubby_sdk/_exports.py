"""The WIT exports. The module that `cubby build` generates calls `load`, and imports all these classes."""

import functools
import importlib
import json
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar
from urllib.parse import unquote

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import about, completions, prompts, resources, tools
from wit_world.imports import cubby_plugin_types as wit

from . import _dialogue, _snapshot
from ._content import BLOCKS
from ._errors import Failed, InvalidInput, NotFound
from ._plugin import Function, Plugin, Resource, Tool
from ._types import dump
from ._wire import content_of, message_of, text_of

__all__ = ["About", "Completions", "Prompts", "Resources", "Tools", "load"]

P = ParamSpec("P")
R = TypeVar("R")

_plugin: Plugin[Any]
_manifest: about.Manifest


@_snapshot.building()
def load(name: str, version: str, description: str) -> None:
    """Imports the author's code. It runs once, during the build, so a call pays for none of it."""
    global _plugin, _manifest
    main = importlib.import_module("plugin")
    if not isinstance(getattr(main, "plugin", None), Plugin):
        raise TypeError("src/plugin.py must hold `plugin = Plugin()`")
    _plugin = main.plugin
    if "cubby_sdk.http" in sys.modules and not any(access.kind == "http" for access in _plugin.access):
        raise TypeError("the plugin imports cubby_sdk.http but asks for no host: add Access.http(...) to its `access`")
    _manifest = about.Manifest(
        name,
        version,
        description,
        [_tool_info(tool) for tool in _plugin.tools.values()],
        [_prompt_info(prompt) for prompt in _plugin.prompts.values()],
        dump(_plugin.settings_shape.schema) if _plugin.settings_shape else None,
        [about.AccessRequest(access.kind, access.reason, dump(access.details)) for access in _plugin.access],
        None,
    )


def _reporting_errors(function: Callable[P, R]) -> Callable[P, R]:
    @functools.wraps(function)
    def run(*arguments: P.args, **keywords: P.kwargs) -> R:
        _snapshot.seal()
        failure: wit.Error
        try:
            return function(*arguments, **keywords)
        # Whatever escapes would trap, and `CancelledError` and `SystemExit` are no `Exception`.
        except BaseException as error:  # noqa: BLE001
            failure = _failure_of(error)
        finally:
            # The instance is dropped without the interpreter's own shutdown.
            sys.stdout.flush()
            sys.stderr.flush()
        raise Err(failure)

    return run


def _failure_of(error: BaseException) -> wit.Error:
    """A task group wraps its tasks' errors. Each keeps its message, and their kind is kept if they share it."""
    leaves = _leaves_of(error)
    message = text_of("\n".join(str(leaf) if isinstance(leaf, Failed) else _snapshot.explain(leaf) for leaf in leaves))
    if all(isinstance(leaf, NotFound) for leaf in leaves):
        return wit.Error_NotFound(message)
    if all(isinstance(leaf, InvalidInput) for leaf in leaves):
        return wit.Error_InvalidInput(message)
    return wit.Error_Failed(message)


def _leaves_of(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves_of(inner)]
    return [error]


class About(exports.About):
    def describe(self) -> about.Manifest:
        return _manifest


class Tools(exports.Tools):
    @_reporting_errors
    def call_tool(self, name: str, arguments: str, round: wit.Round) -> tools.ToolOutcome:
        tool = _find(_plugin.tools, "tool", name)
        value = _dialogue.run(round, lambda: tool.function(json.loads(arguments)))
        if isinstance(value, wit.NeedsInput):
            return tools.ToolOutcome_NeedsInput(value)
        several = isinstance(value, list) and any(isinstance(item, BLOCKS) for item in value)
        items = value if isinstance(value, list) and several else [] if value is None else [value]
        structured = text_of(dump(value)) if tool.output_schema else None
        return tools.ToolOutcome_Done(tools.ToolResult([content_of(item) for item in items], structured, False, None))


class Prompts(exports.Prompts):
    @_reporting_errors
    def get_prompt(self, name: str, arguments: list[tuple[str, str]], round: wit.Round) -> prompts.PromptOutcome:
        prompt = _find(_plugin.prompts, "prompt", name)
        value = _dialogue.run(round, lambda: prompt(dict(arguments)))
        if isinstance(value, wit.NeedsInput):
            return prompts.PromptOutcome_NeedsInput(value)
        messages = [message_of(item) for item in (value if isinstance(value, list) else [value])]
        return prompts.PromptOutcome_Done(prompts.PromptResult(None, messages, None))


class Resources(exports.Resources):
    def list_resources(self) -> resources.Listing:
        listing = resources.Listing([], [], [], None)
        for resource in _plugin.resources.values():
            function = resource.function
            head = (resource.uri, function.name, function.title, function.description, resource.mime_type)
            if resource.pattern.groups:
                listing.templates.append(resources.ResourceTemplate(*head, None))
            else:
                listing.resources.append(wit.ResourceInfo(*head, None, None))
        return listing

    @_reporting_errors
    def read_resource(self, uri: str, round: wit.Round) -> resources.ReadOutcome:
        resource, variables = _match(uri)
        value = _dialogue.run(round, lambda: resource.function(variables))
        if isinstance(value, wit.NeedsInput):
            return resources.ReadOutcome_NeedsInput(value)
        return resources.ReadOutcome_Done(resources.ReadResult([_contents(resource, uri, value)], [], None))


class Completions(exports.Completions):
    @_reporting_errors
    def complete(self, request: completions.CompletionRequest) -> completions.Completion:
        if isinstance(request.target, completions.CompletionTarget_Prompt):
            function = _find(_plugin.prompts, "prompt", request.target.value)
        elif isinstance(request.target, completions.CompletionTarget_Template):
            function = _find(_plugin.resources, "resource", request.target.value).function
        else:
            return completions.Completion([], None)
        values = function.complete(request.argument, request.value, dict(request.known))
        return completions.Completion([text_of(value) for value in values], None)


def _match(uri: str) -> tuple[Resource, dict[str, str]]:
    """A fixed URI wins over a template."""
    for resource in sorted(_plugin.resources.values(), key=lambda resource: resource.pattern.groups > 0):
        if match := resource.pattern.fullmatch(uri):
            return resource, {name: unquote(text) for name, text in match.groupdict().items()}
    raise NotFound(f"no resource at {uri}")


def _find(known: dict[str, R], noun: str, name: str) -> R:
    if name not in known:
        raise NotFound(f"no {noun} named {name}")
    return known[name]


def _tool_info(tool: Tool) -> about.ToolInfo:
    function = tool.function
    output_schema = dump(tool.output_schema) if tool.output_schema else None
    extra = dump({"annotations": tool.annotations})
    input_schema = dump(function.parameters.schema)
    return about.ToolInfo(function.name, function.title, function.description, input_schema, output_schema, extra)


def _prompt_info(prompt: Function) -> about.PromptInfo:
    schema = prompt.parameters.schema
    arguments = [
        about.PromptArgument(name, keywords.get("description"), name in schema["required"], None)
        for name, keywords in schema["properties"].items()
    ]
    return about.PromptInfo(prompt.name, prompt.title, prompt.description, arguments, None)


def _contents(resource: Resource, uri: str, value: object) -> wit.ResourceContents:
    if isinstance(value, bytes):
        return wit.ResourceContents(uri, resource.mime_type, wit.Body_Blob(value), None)
    mime_type = resource.mime_type or ("text/plain" if isinstance(value, str) else "application/json")
    return wit.ResourceContents(uri, mime_type, wit.Body_Text(text_of(value)), None)
