"""Calls to the FastAPI application, with what it must have parsed."""

from base64 import b64encode
from typing import Any

from client import Json
from echo_app import BYTES

TEXT = "a&b=c+d é\r\n--x\n"
# Past 2^53, where a double would round it.
LARGE = 9007199254740993
ENCODED = b64encode(BYTES).decode()
BINARY_FILE = {"base64": ENCODED, "filename": "all bytes.bin", "content_type": "application/x-bytes"}
BINARY_PARSED = ["all bytes.bin", "application/x-bytes", BYTES.hex()]
TEXT_FILE = {"text": TEXT, "filename": "né.txt", "content_type": "text/plain"}
TEXT_PARSED = ["né.txt", "text/plain", TEXT.encode().hex()]

# Each of these comes back as it was sent.
BODIES: list[tuple[str, Any]] = [
    ("json_nested", {"pets": [{"kind": "cat", "lives": 9}, {"kind": "dog", "tricks": [TEXT]}], "rooms": {"a b": 1.5}}),
    ("json_recursive", {"name": "a", "children": [{"name": "b", "children": [{"name": "c", "children": []}]}]}),
    ("json_union", {"kind": "cat", "lives": 9}),
    ("json_union", {"kind": "dog", "tricks": []}),
    ("json_nullable", {"text": None}),
    ("json_nullable", {"text": "", "due": None}),
    ("json_nullable", {"text": "null", "due": "2024-02-29"}),
    ("json_read_only", {"name": "Ada"}),
    ("json_list", [1, LARGE, -3]),
    ("json_list", []),
    ("json_scalar", "text"),
    ("json_scalar", '{"looks": "like JSON"}'),
    ("json_scalar", "7"),
    ("json_scalar", 7),
    ("json_scalar", False),
    ("form", {"name": TEXT, "count": 3, "tags": ["a,b", "c d"]}),
]

PARSED: list[tuple[str, Json, Any]] = [
    (
        "native_path",
        {"number": LARGE, "ratio": -0.25, "flag": False, "shade": "on", "day": "2024-02-29"},
        [LARGE, -0.25, False, "on", "2024-02-29"],
    ),
    ("native_query", {}, [None, None, None, "default"]),
    ("native_query", {"ids": [3, 0], "flag": False, "page_size_": 0, "text": ""}, [[3, 0], False, 0, ""]),
    ("native_query", {"page[size]": 5}, [None, None, 5, "default"]),
    ("native_query", {"ids": [], "flag": None}, [None, None, None, "default"]),
    ("native_model", {"limit": 2, "tags": ["a,b", "c"]}, {"limit": 2, "tags": ["a,b", "c"]}),
    ("native_headers", {"x-count": 4, "session": "abc", "theme": "dark"}, [4, "abc", "dark"]),
    *((operation, {"body": body}, body) for operation, body in BODIES),
    ("json_optional", {}, {"has_body": False}),
    ("json_optional", {"body": {"text": "a"}}, {"has_body": True}),
    ("trailing_slash", {"body": {"name": "a"}}, "a"),
    ("one_file", {"body": {"file": BINARY_FILE, "caption": TEXT, "tags": [1, 2]}}, [BINARY_PARSED, TEXT, [1, 2]]),
    ("several_files", {"body": {"files": [BINARY_FILE, TEXT_FILE]}}, [BINARY_PARSED, TEXT_PARSED]),
    ("plain_file", {"body": {"file": TEXT}}, TEXT),
    ("text_body", {"body": TEXT}, ["text/plain", TEXT]),
    ("bytes_body", {"body": {"base64": ENCODED}}, ["application/octet-stream", BYTES.hex()]),
    ("bytes_body", {"body": TEXT}, ["application/octet-stream", TEXT.encode().hex()]),
]

# Each must arrive as the same text, or be refused with nothing sent.
AWKWARD = [
    "a/b c?",
    "..",
    ".",
    "../query",
    "%2e%2e",
    "100%",
    "#",
    "&x=1",
    "a+b",
    "a;x=1",
    "a\\b",
    "{value}",
    '"quoted"',
    "a\r\nX-Added: 1",
    "a\0b",
    "naïve 日本 🙂",
    "",
]
