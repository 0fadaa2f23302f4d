"""One round of a call: the answers so far, and the questions that still need one."""

import base64
import hashlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from wit_world.imports import cubby_plugin_types as wit

from ._errors import Unanswered

T = TypeVar("T")

# An answer as JSON, the form in which it is carried to later rounds. Its `kind` is the WIT case's name.
Answer = dict[str, Any]

# In WASI, `O_RDWR` includes `O_WRONLY`.
_WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_WRITE_EVENTS = ("os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.truncate", "os.utime")

# By the digest of the key and the question, so that an answer never serves a question that was not shown.
_answers: dict[str, Answer] = {}
# The digest of what was last asked under each key.
_asked: dict[str, str] = {}
_open: dict[str, wit.Question] = {}
# The key of an open question that the running code has gone past.
_skipped: str | None = None
_in_round = False


def run(round: wit.Round, work: Callable[[], T]) -> T | wit.NeedsInput:
    """An open question decides the outcome, even if the author's code caught or wrapped its exception."""
    global _answers, _asked, _open, _skipped, _in_round
    _answers, _asked = json.loads(round.state or b"[{}, {}]")
    _answers |= {_asked[key]: _as_json(answer) for key, answer in round.answers if key in _asked}
    _open = {}
    _skipped = None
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
    return wit.NeedsInput(list(_open.items()), json.dumps([_answers, _asked]).encode(), None)


def answer_to(key: str, question: wit.Question, kinds: tuple[str, ...]) -> Answer:
    """An answer of another kind counts as none, so the question is put again."""
    global _skipped
    if not _in_round:
        raise TypeError("only a tool, a prompt or a resource can ask a question, while it runs")
    digest = hashlib.sha256(repr((key, question)).encode()).hexdigest()
    if digest in _answers and _answers[digest]["kind"] in kinds:
        return _answers[digest]
    if not _open:
        # A hook slows every audited call, so only a round that is about to end gets one.
        sys.addaudithook(_guard_files)
    # A key holds one question in a round. Another under the same key waits for the next.
    if key not in _open:
        if _asked.get(key, digest) != digest:
            print(f'The question "{key}" has changed since it was asked, so it is asked again.', file=sys.stderr)
        _open[key] = question
        _asked[key] = digest
    _skipped = key
    raise Unanswered(f"the question {key!r} has no answer yet")


def require_answers() -> None:
    """Runs before each side effect, since code that caught an open question goes on without the user's answer."""
    if _skipped is not None:
        raise Unanswered(f"the question {_skipped!r} has no answer yet")


def ask_all(questions: Sequence[Callable[[], T]]) -> list[T]:
    """No function here uses another's answer, so each may send requests while the others' questions are open."""
    global _skipped
    skipped_before = _skipped
    skipped_here = None
    answers = []
    try:
        for question in questions:
            _skipped = skipped_before
            with suppress(Unanswered):
                answers.append(question())
            if _skipped is not None:
                skipped_here = _skipped
    finally:
        if skipped_here is not None:
            _skipped = skipped_here
    if len(answers) < len(questions):
        raise Unanswered("some questions have no answer yet")
    return answers


def _guard_files(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _WRITE_EVENTS or (event == "open" and arguments[2] & _WRITE_FLAGS):
        require_answers()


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
