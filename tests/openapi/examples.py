"""Makes arguments from a JSON Schema, as a model that sees only the schema would."""

import math
import re
from random import Random
from typing import Any

from jsonschema import Draft202012Validator
from rstr.xeger import Xeger

from client import Json

ATTEMPTS = 30
MOST_DEPTH = 12
FORMATS = {
    "date": "2024-02-29",
    "date-time": "2024-02-29T12:00:00Z",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
    "email": "ada@example.com",
}


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        # Later attempts add optional properties, which may be what tells a union's branches apart.
        self.optional_share = 0.0 if seed < 3 else 0.3

    def value(self, schema: Any, depth: int) -> Any:
        if not isinstance(schema, dict) or depth > MOST_DEPTH:
            return "a"
        if "const" in schema:
            return schema["const"]
        if schema.get("enum"):
            return self.random.choice([value for value in schema["enum"] if value not in (None, "")] or schema["enum"])
        for keyword in ("allOf", "oneOf", "anyOf"):
            if keyword in schema:
                return self.value(self.resolved(schema, keyword), depth)

        kind = schema.get("type", "object" if "properties" in schema or "required" in schema else "string")
        match kind[0] if isinstance(kind, list) else kind:
            case "object":
                return self.object(schema, depth)
            case "array":
                count = min(max(schema.get("minItems", 1), 1), schema.get("maxItems", math.inf))
                return [self.value(schema.get("items"), depth + 1) for _ in range(count)]
            case "integer" | "number":
                return self.number(schema)
            case "boolean":
                return True
            case "null":
                return None
        return self.string(schema)

    def resolved(self, schema: Json, keyword: str) -> Json:
        """The schema merged with all the branches of its `allOf`, or with one of a union's."""
        branches = [branch for branch in schema[keyword] if isinstance(branch, dict)]
        if keyword != "allOf" and branches:
            branches = [self.random.choice([each for each in branches if each.get("type") != "null"] or branches)]
        merged = {key: value for key, value in schema.items() if key != keyword}
        for branch in branches:
            joined = {
                "properties": merged.get("properties", {}) | branch.get("properties", {}),
                "required": merged.get("required", []) + branch.get("required", []),
            }
            merged |= branch | {key: value for key, value in joined.items() if value}
        return merged

    def object(self, schema: Json, depth: int) -> Json:
        """Every argument is given. Below those, an object has what it requires, and at least one property."""
        properties = schema.get("properties", {})
        names = list(schema.get("required", []))
        for name in properties:
            is_short = len(names) < max(schema.get("minProperties", 0), depth == 1)
            if name not in names and (depth == 0 or is_short or self.random.random() < self.optional_share / depth):
                names.append(name)
        while len(names) < schema.get("minProperties", 0):
            names.append(f"key{len(names)}")
        return {name: self.value(properties.get(name, schema.get("additionalProperties")), depth + 1) for name in names}

    def number(self, schema: Json) -> float:
        least = max(schema.get("minimum", 1), schema.get("exclusiveMinimum", 0) + 1)
        number: float = min(least, schema.get("maximum", least), schema.get("exclusiveMaximum", least + 1) - 1)
        step = schema.get("multipleOf", 1)
        return int(math.ceil(number / step) * step)

    def string(self, schema: Json) -> str:
        text = FORMATS.get(schema.get("format", ""), "abcd").ljust(schema.get("minLength", 0), "a")
        text = text[: schema.get("maxLength")]
        if "pattern" in schema and not re.search(schema["pattern"], text):
            return Xeger(self.random).xeger(schema["pattern"])
        return text


def example(schema: Json) -> Json | None:
    """Arguments that are valid by the schema, if any attempt finds some."""
    validator = Draft202012Validator(schema)
    for seed in range(ATTEMPTS):
        arguments = Generator(seed).object(schema, 0)
        if validator.is_valid(arguments):
            return arguments
    return None
