"""The table of style examples in OpenAPI 3.1.2, for a parameter named `color`."""

from dataclasses import dataclass
from typing import Any

VALUES: dict[str, Any] = {
    "string": "blue",
    "array": ["blue", "black", "brown"],
    "object": {"R": 100, "G": 200, "B": 150},
}
SCHEMAS: dict[str, dict[str, Any]] = {
    "string": {"type": "string"},
    "array": {"type": "array", "items": {"type": "string"}},
    "object": {"type": "object", "properties": {key: {"type": "integer"} for key in "RGB"}},
}

# The place, style and explode, and then how the string, the array and the object are sent.
TABLE: list[tuple[str, str | None, bool | None, str | None, str | None, str | None]] = [
    ("path", "matrix", False, ";color=blue", ";color=blue,black,brown", ";color=R,100,G,200,B,150"),
    ("path", "matrix", True, ";color=blue", ";color=blue;color=black;color=brown", ";R=100;G=200;B=150"),
    ("path", "label", False, ".blue", ".blue,black,brown", ".R,100,G,200,B,150"),
    ("path", "label", True, ".blue", ".blue.black.brown", ".R=100.G=200.B=150"),
    ("path", "simple", False, "blue", "blue,black,brown", "R,100,G,200,B,150"),
    ("path", "simple", True, "blue", "blue,black,brown", "R=100,G=200,B=150"),
    ("header", "simple", False, "blue", "blue,black,brown", "R,100,G,200,B,150"),
    ("header", "simple", True, "blue", "blue,black,brown", "R=100,G=200,B=150"),
    ("query", "form", False, "color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"),
    ("query", "form", True, "color=blue", "color=blue&color=black&color=brown", "R=100&G=200&B=150"),
    ("query", "spaceDelimited", False, None, "color=blue%20black%20brown", "color=R%20100%20G%20200%20B%20150"),
    ("query", "pipeDelimited", False, None, "color=blue%7Cblack%7Cbrown", "color=R%7C100%7CG%7C200%7CB%7C150"),
    ("query", "deepObject", True, None, None, "color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150"),
    ("cookie", "form", False, "color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"),
    # The specification says that the table's `&` is never right in a cookie. RFC 6265 has `; `.
    ("cookie", "form", True, "color=blue", "color=blue; color=black; color=brown", "R=100; G=200; B=150"),
    # The defaults.
    ("path", None, None, "blue", "blue,black,brown", "R,100,G,200,B,150"),
    ("header", None, None, "blue", "blue,black,brown", "R,100,G,200,B,150"),
    ("query", None, None, "color=blue", "color=blue&color=black&color=brown", "R=100&G=200&B=150"),
    ("query", "pipeDelimited", None, None, "color=blue%7Cblack%7Cbrown", None),
]


@dataclass(frozen=True)
class Cell:
    operation: str
    parameter: dict[str, Any]
    value: Any
    wire: str


def cells() -> list[Cell]:
    found = []
    for place, style, explode, *wires in TABLE:
        for kind, wire in zip(VALUES, wires, strict=True):
            if wire is None:
                continue
            parameter: dict[str, Any] = {"name": "color", "in": place, "required": True, "schema": SCHEMAS[kind]}
            if style is not None:
                parameter["style"] = style
            if explode is not None:
                parameter["explode"] = explode
            operation = f"{place}_{style}_{explode}_{kind}".lower()
            found.append(Cell(operation, parameter, VALUES[kind], wire))
    return found


def special(operation: str, place: str, fields: dict[str, Any], value: Any, wire: str) -> Cell:
    return Cell(operation, {"name": "color", "in": place, "required": True, **fields}, value, wire)


STRING = {"schema": SCHEMAS["string"]}
ARRAY = {"schema": SCHEMAS["array"]}
JSON_CONTENT = {"content": {"application/json": {"schema": SCHEMAS["object"]}}}
CELLS = [
    *cells(),
    special("reserved_allowed", "query", STRING | {"allowReserved": True}, "a/b:c@d,e f", "color=a/b:c@d,e%20f"),
    special("reserved_triple", "query", STRING | {"allowReserved": True}, "%2F%", "color=%2F%25"),
    special("reserved_encoded", "query", STRING, "a/b:c@d,e f", "color=a%2Fb%3Ac%40d%2Ce%20f"),
    special("comma_in_query_item", "query", ARRAY | {"explode": False}, ["a,b", "c"], "color=a%2Cb,c"),
    special("comma_in_path_item", "path", ARRAY, ["a,b", "c"], "a%2Cb,c"),
    special("header_not_encoded", "header", STRING, 'W/"a b%"', 'W/"a b%"'),
    special("content_in_query", "query", JSON_CONTENT, {"R": 100}, "color=%7B%22R%22%3A100%7D"),
    special("content_in_path", "path", JSON_CONTENT, {"R": 100}, "%7B%22R%22%3A100%7D"),
    special("content_in_header", "header", JSON_CONTENT, {"R": 100}, '{"R":100}'),
    special("content_as_text", "query", {"content": {"text/plain": STRING}}, "a b", "color=a%20b"),
]
