"""How well search answers plain questions."""

import json
from pathlib import Path

from checks import expect
from client import Client

QUESTIONS = Path(__file__).with_name("questions.json")
# The share of questions that must have a right operation among the first five.
FLOOR = 0.7


def rank(client: Client, question: str, right: list[str]) -> int | None:
    for place, found in enumerate(client.search(question, limit=5), start=1):
        if f"{found['method']} {found['path']}" in right:
            return place
    return None


def check_search(client: Client, api: str) -> None:
    questions = json.loads(QUESTIONS.read_text())[api]
    ranks = [rank(client, entry["question"], entry["operations"]) for entry in questions]
    found = len(ranks) - ranks.count(None)
    print(f"Search of {api}: of {len(ranks)} questions, {ranks.count(1)} first and {found} in the first five")
    for entry, place in zip(questions, ranks, strict=True):
        if place != 1:
            print(f"  {place or 'missed'}: {entry['question']}")
    expect(found >= FLOOR * len(ranks), f"only {found} of {len(ranks)} were in the first five")
