"""Questions for the user, the client or a model.

A question with no answer yet ends the call. Cubby asks, and the function runs again from the top, where the same key
and question now give the answer. So ask first, and cause side effects last.
"""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar, cast, overload

from wit_world.imports import call as host
from wit_world.imports import cubby_plugin_types as wit

from ._content import Audio, Image, Message
from ._dialogue import answer_to, ask_all
from ._errors import Failed
from ._types import Shape, dump, is_record, shape_of
from ._wire import message_of, text_of

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")

_ACTIONS = ("accepted", "declined", "cancelled")
_NO_FIELDS = Shape({"type": "object", "properties": {}}, lambda _: None)


@dataclass(frozen=True)
class Choice(Generic[T]):
    """What the user did with a question. It is true if they accepted, and `value` then holds what they filled in."""

    action: Literal["accepted", "declined", "cancelled"]
    value: T | None = None

    def __bool__(self) -> bool:
        return self.action == "accepted"

    def accepted(self) -> T:
        """The value. If the user did not accept, it raises an error that says what they did."""
        if not self:
            raise Failed(f"The user {self.action}.")
        return cast(T, self.value)


@dataclass(frozen=True)
class ModelReply:
    """What a model answered.

    Attributes:
        model: The name of the model.
        stop_reason: `endTurn`, `stopSequence`, `maxTokens` or a provider's own word.
        prompt_truncated_to: How many tokens of the question the model read, if its server seems to have dropped the
            rest. Cubby can tell only when its own endpoint answers.
    """

    content: list[str | Image | Audio]
    model: str
    stop_reason: str | None
    prompt_truncated_to: int | None

    @property
    def text(self) -> str:
        return "".join(block for block in self.content if isinstance(block, str))

    @property
    def is_cut_off(self) -> bool:
        """Whether the model ran out of tokens before it finished."""
        return self.stop_reason == "maxTokens"


@dataclass(frozen=True)
class Root:
    """A folder that the client has open."""

    uri: str
    name: str | None


def available(kind: Literal["form", "url", "model", "roots"]) -> bool:
    """Whether this sort of question would be answered. If not, asking it fails the call and says what is missing."""
    return host.can_ask(kind)


@overload
def form(key: str, message: str) -> Choice[None]: ...


@overload
def form(key: str, message: str, fields: type[T]) -> Choice[T]: ...


@overload
def form(key: str, message: str, fields: Mapping[str, object]) -> Choice[dict[str, Any]]: ...


def form(key: str, message: str, fields: object = None) -> Choice[Any]:
    """Asks the user to fill in a flat dataclass, TypedDict or JSON Schema. Never ask for a secret this way.

    Without `fields`, the user only accepts or declines.
    """
    shape = _shape_of_form(fields)
    question = wit.Question_Form(wit.FormQuestion(text_of(message), dump(shape.schema), None))
    answer = answer_to(key, question, _ACTIONS)
    if answer["kind"] != "accepted":
        return Choice(answer["kind"])
    return Choice("accepted", shape.load(answer["values"]))


def confirm(key: str, message: str) -> bool:
    """Asks the user to agree. It is false if they decline or cancel."""
    return bool(form(key, message))


def url(key: str, message: str, url: str) -> Choice[None]:
    """Asks the user to open a page."""
    question = wit.Question_Url(wit.UrlQuestion(text_of(message), url, None))
    return Choice(answer_to(key, question, _ACTIONS)["kind"])


def model(key: str, prompt: str | Sequence[Message], *, max_tokens: int, system: str | None = None) -> ModelReply:
    """Asks a language model. The plugin needs `Access.model`."""
    if not 0 < max_tokens < 2**32:
        raise ValueError(f"max_tokens must be a positive 32-bit number, not {max_tokens}")
    messages = [message_of(prompt)] if isinstance(prompt, str) else [message_of(message) for message in prompt]
    question = wit.Question_Model(wit.ModelQuestion(messages, system and text_of(system), int(max_tokens), None))
    answer = answer_to(key, question, ("model", "declined", "cancelled"))
    if answer["kind"] != "model":
        raise Failed("The user did not let the model be asked.")
    content = [_block(block) for block in answer["content"]]
    truncated_to = answer["extra"].get("_meta", {}).get("cubby/promptTruncatedTo")
    return ModelReply(content, answer["model"], answer["stop_reason"], truncated_to)


def roots(key: str) -> list[Root]:
    """Asks the client which folders it has open. That grants no access to them."""
    return [Root(**root) for root in answer_to(key, wit.Question_Roots(), ("roots",))["roots"]]


@overload
def together(first: Callable[[], T], second: Callable[[], U], /) -> tuple[T, U]: ...


@overload
def together(first: Callable[[], T], second: Callable[[], U], third: Callable[[], V], /) -> tuple[T, U, V]: ...


@overload
def together(*questions: Callable[[], T]) -> tuple[T, ...]: ...


def together(*questions: Callable[[], object]) -> tuple[object, ...]:
    """Asks several questions in one round, as in `together(lambda: roots("a"), lambda: form("b", "Go on?"))`."""
    return tuple(ask_all(questions))


def _shape_of_form(fields: object) -> Shape:
    if fields is None:
        return _NO_FIELDS
    if isinstance(fields, Mapping):
        return Shape(dict(fields))
    if not is_record(fields):
        raise TypeError(f"a form's fields must be a dataclass, a TypedDict or a JSON Schema, not {fields!r}")
    return shape_of(fields)


def _block(block: dict[str, str]) -> str | Image | Audio:
    if block["kind"] == "text":
        return block["text"]
    kind = Image if block["kind"] == "image" else Audio
    return kind(base64.b64decode(block["data"]), block["mime_type"])
