"""Turns the author's values into the WIT's content and messages."""

from wit_world.imports import cubby_plugin_types as wit

from ._content import Audio, Image, Link, Message
from ._types import dump


def text_of(value: object) -> str:
    """A lone surrogate would trap on its way to the host."""
    return (value if isinstance(value, str) else dump(value)).encode(errors="replace").decode()


def content_of(value: object) -> wit.Content:
    if isinstance(value, Image):
        return wit.Content_Image(wit.MediaContent(bytes(value.data), value.mime_type, None))
    if isinstance(value, Audio):
        return wit.Content_Audio(wit.MediaContent(bytes(value.data), value.mime_type, None))
    if isinstance(value, Link):
        return wit.Content_Link(wit.ResourceInfo(value.uri, value.name, None, None, None, None, None))
    return wit.Content_Text(wit.TextContent(text_of(value), None))


def message_of(value: object) -> wit.Message:
    if isinstance(value, Message):
        return wit.Message(wit.Role[value.role.upper()], content_of(value.content), None)
    return wit.Message(wit.Role.USER, content_of(value), None)
