"""One round of a call: the answers so far, and the questions that still need one."""

import base64
import json
from collections.abc import Callable
from typing import Any, TypeVar

from wit_world.imports import cubby_plugin_types as wit

T = TypeVar("T")

# An answer as JSON, the form in which it is carried to later rounds. Its `kind` is the WIT case's name.
Answer = dict[str, Any]

_answers: dict[str, Answer] = {}
_open: dict[str, wit.Question] = {}
_in_round = False


class Unanswered(BaseException):
    """Ends a round. It is no `Exception`, so that it passes the author's `except Exception`."""


def run(round: wit.Round, work: Callable[[], T]) -> T | wit.NeedsInput:
    """An open question decides the outcome, even if the author's code caught or wrapped its exception."""
    global _answers, _open, _in_round
    _answers = json.loads(round.state) if round.state else {}
    _answers |= {key: _as_json(answer) for key, answer in round.answers}
    _open = {}
    _in_round = True
    try:
        value = work()
        if not _open:
            return value
    except BaseException:
        if not _open:
            raise
    finally:
        _in_round = False
    return wit.NeedsInput(list(_open.items()), json.dumps(_answers).encode(), None)


def answer_to(key: str, question: wit.Question, kinds: tuple[str, ...]) -> Answer:
    """An answer of another kind counts as none, so the question is put again."""
    if not _in_round:
        raise TypeError("only a tool, a prompt or a resource can ask a question, while it runs")
    if key in _answers and _answers[key]["kind"] in kinds:
        return _answers[key]
    _open[key] = question
    raise Unanswered(f"the question {key!r} has no answer yet")


def _as_json(answer: wit.Answer) -> Answer:
    if isinstance(answer, wit.Answer_Accepted):
        return {"kind": "accepted", "values": json.loads(answer.value or "{}")}
    if isinstance(answer, wit.Answer_Declined):
        return {"kind": "declined"}
    if isinstance(answer, wit.Answer_Cancelled):
        return {"kind": "cancelled"}
    if isinstance(answer, wit.Answer_Roots):
        return {"kind": "roots", "roots": [{"uri": root.uri, "name": root.name} for root in answer.value]}
    if isinstance(answer, wit.Answer_Model):
        reply = answer.value
        return {
            "kind": "model",
            "content": [block for block in map(_block_as_json, reply.content) if block],
            "model": reply.model,
            "stop_reason": reply.stop_reason,
            "extra": json.loads(reply.extra or "{}"),
        }
    return {"kind": "other"}


def _block_as_json(block: wit.Content) -> dict[str, str] | None:
    if isinstance(block, wit.Content_Text):
        return {"kind": "text", "text": block.value.text}
    if isinstance(block, wit.Content_Image | wit.Content_Audio):
        kind = "image" if isinstance(block, wit.Content_Image) else "audio"
        return {"kind": kind, "data": base64.b64encode(block.value.data).decode(), "mime_type": block.value.mime_type}
    return None
