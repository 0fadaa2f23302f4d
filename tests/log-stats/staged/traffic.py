"""Seeded customers, and the record of what they asked and were answered."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPConnection
from random import Random

# From the fault on, this release of the shop's tills sends a quantity of 0 for most items.
BROKEN_VERSION = "5.2.0"
STORES = ["203.0.113.17", "203.0.113.17", "203.0.113.17", "203.0.113.42", "203.0.113.42", "203.0.113.88"]
ROUTES = {
    "/api/products/*": 45,
    "/api/search": 15,
    "/api/orders/*": 12,
    "/api/checkout": 20,
    "/api/bestsellers": 2,
    "/health": 6,
}


@dataclass(frozen=True)
class Request:
    route: str
    target: str
    body: str | None
    client: str
    user: str
    version: str
    region: str


@dataclass(frozen=True)
class Exchange:
    request: Request
    status: int


def draw(rng: Random, is_faulty: bool) -> Request:
    [route] = rng.choices(list(ROUTES), list(ROUTES.values()))
    is_till = rng.random() < (0.5 if route == "/api/checkout" else 0.1)
    version = BROKEN_VERSION if is_till and is_faulty else rng.choice(["5.0.3", "5.1.0", "5.1.0", "5.1.1"])
    target, body = route.replace("*", str(rng.randrange(1, 2000))), None
    if route == "/api/search":
        target += f"?q={rng.randrange(100)}"
    if route == "/api/checkout":
        quantity = 0 if version == BROKEN_VERSION and rng.random() < 0.8 else rng.randint(1, 3)
        body = json.dumps(
            {"order": rng.randrange(200_000, 900_000), "product": rng.randrange(1, 2000), "quantity": quantity}
        )
    client = rng.choice(STORES) if is_till else f"198.51.100.{rng.randrange(1, 250)}"
    user = f"u{1000 + int(rng.expovariate(1 / 150))}"
    return Request(route, target, body, client, user, version, rng.choice(["eu-west", "eu-north", "us-east"]))


def send(port: int, request: Request) -> Exchange:
    headers = {
        "User-Agent": f"ShopApp/{request.version}",
        "X-Forwarded-For": request.client,
        "X-User-Id": request.user,
        "X-App-Version": request.version,
        "X-Region": request.region,
    }
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request("POST" if request.body else "GET", request.target, request.body, headers)
        response = connection.getresponse()
        response.read()
        return Exchange(request, response.status)
    finally:
        connection.close()


def run(rng: Random, port: int, seconds: int, rate: int, is_faulty: bool) -> list[Exchange]:
    begun = time.monotonic()
    with ThreadPoolExecutor(16) as pool:
        pending = []
        for offset in sorted(rng.uniform(0, seconds) for _ in range(seconds * rate)):
            time.sleep(max(0, begun + offset - time.monotonic()))
            pending.append(pool.submit(send, port, draw(rng, is_faulty)))
    return [exchange.result() for exchange in pending]
