"""The shop's API, which uvicorn runs. It logs JSON lines.

With CHECKS_QUANTITY set, it is the release that fixes checkout.
"""

import json
import logging
import os
import time
import uuid
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

Handler = Callable[[Request, dict[str, Any]], Awaitable[Response]]


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        stamp = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": stamp, "level": record.levelname, "logger": record.name, "msg": record.getMessage()}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info).replace(f"{Path(__file__).parent}/", "")
        return json.dumps(entry | getattr(record, "context", {}))


output = logging.StreamHandler()
output.setFormatter(JsonFormatter())
logging.basicConfig(level=logging.INFO, handlers=[output])
logging.getLogger("uvicorn").handlers = [output]
log = logging.getLogger("shop")
pool = ConnectionPool(os.environ["DATABASE_URL"], min_size=4, open=True)


async def query(sql: str, *parameters: object) -> Response:
    def run() -> list[tuple[Any, ...]]:
        with pool.connection() as connection:
            return connection.execute(sql, parameters).fetchall()

    return JSONResponse(await run_in_threadpool(run))


async def health(request: Request, context: dict[str, Any]) -> Response:
    return JSONResponse("ok")


async def product(request: Request, context: dict[str, Any]) -> Response:
    return await query("SELECT name, cents FROM products WHERE id = %s", request.path_params["id"])


async def search(request: Request, context: dict[str, Any]) -> Response:
    # The known noise: this file was never installed, and searches work without it.
    try:
        Path("synonyms.txt").read_text("utf-8")
    except OSError as error:
        log.error("could not load search synonyms: %s", error, extra={"context": context})
    return await query("SELECT id, name FROM products WHERE name LIKE %s LIMIT 20", f"%{request.query_params['q']}%")


async def order(request: Request, context: dict[str, Any]) -> Response:
    return await query("SELECT product_id, quantity FROM order_items WHERE order_id = %s", request.path_params["id"])


async def bestsellers(request: Request, context: dict[str, Any]) -> Response:
    return await query("SELECT product_id, sum(quantity) FROM order_items GROUP BY 1 ORDER BY 2 DESC LIMIT 10")


async def checkout(request: Request, context: dict[str, Any]) -> Response:
    item = await request.json()
    if os.environ.get("CHECKS_QUANTITY") and item["quantity"] < 1:
        log.warning("refused an item with quantity %d", item["quantity"], extra={"context": context})
        return JSONResponse("the quantity must be at least 1", 422)
    sql = "INSERT INTO order_items VALUES (%s, %s, %s) RETURNING order_id"
    return await query(sql, item["order"], item["product"], item["quantity"])


def route(method: str, path: str, handler: Handler) -> Route:
    async def logged(request: Request) -> Response:
        begun = time.perf_counter()
        context: dict[str, Any] = {"request_id": uuid.uuid4().hex[:16], "method": method, "path": request.url.path}
        for name in ["user_id", "app_version", "region"]:
            if value := request.headers.get(f"x-{name.replace('_', '-')}"):
                context[name] = value
        try:
            response = await handler(request, context)
        except psycopg.Error:
            log.exception("%s failed", handler.__name__, extra={"context": context})
            response = JSONResponse("internal error", 500)
        outcome = {"status": response.status_code, "duration_ms": round((time.perf_counter() - begun) * 1000, 1)}
        log.info("request finished", extra={"context": context | outcome})
        return response

    return Route(path, logged, methods=[method])


app = Starlette(
    routes=[
        route("GET", "/health", health),
        route("GET", "/api/products/{id:int}", product),
        route("GET", "/api/search", search),
        route("GET", "/api/orders/{id:int}", order),
        route("GET", "/api/bestsellers", bestsellers),
        route("POST", "/api/checkout", checkout),
    ]
)
