"""A FastAPI application whose operations answer with what they parsed. It also records each raw request."""

from base64 import b64decode
from datetime import date
from enum import StrEnum
from typing import Annotated, Any, Literal

from fastapi import Body, Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, Request, Response, UploadFile
from fastapi import security as schemes
from fastapi.openapi.models import OAuthFlowClientCredentials, OAuthFlows
from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

from styles import CELLS

ROOT = "/api/v1"
PNG = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==")
BYTES = bytes(range(256))
ROWS = [{"id": number, "owner": {"name": f"user {number}", "bio": "é" * 200}} for number in range(5000)]
CLIENT = ("trial", "the-client-secret")
ISSUED_TOKEN = "an-issued-token"

api = FastAPI(title="Echo", generate_unique_id_function=lambda route: route.name)
received: list[dict[str, Any]] = []


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http" and scope["path"] != "/received":
        headers = [(name.decode(), value.decode("utf-8", "replace")) for name, value in scope["headers"]]
        path, query = scope["raw_path"].decode(), scope["query_string"].decode()
        received.append({"method": scope["method"], "path": path, "query": query, "headers": headers})
    # As uvicorn's `--root-path` does, but with no need of a proxy that strips it.
    await api({**scope, "root_path": ROOT}, receive, send)


@api.get("/received", include_in_schema=False)
async def take_received() -> Any:
    taken = received.copy()
    received.clear()
    return taken


# Styles that FastAPI cannot parse, which the trial reads from the raw request.


async def accept() -> Any:
    return "accepted"


for cell in CELLS:
    suffix = "/{color}" if cell.parameter["in"] == "path" else ""
    extra = {"parameters": [cell.parameter]}
    api.add_api_route(f"/styles/{cell.operation}{suffix}", accept, name=cell.operation, openapi_extra=extra)


# Parameters


class Shade(StrEnum):
    # A parser of YAML 1.1 reads a bare `on` as a boolean.
    ON = "on"
    DARK = "dark"


class Filters(BaseModel):
    limit: int = 10
    tags: list[str] = []


@api.get("/native/path/{number}/{ratio}/{flag}/{shade}/{day}")
async def native_path(number: int, ratio: float, flag: bool, shade: Shade, day: date) -> Any:
    return [number, ratio, flag, shade, day]


@api.get("/native/query")
async def native_query(
    ids: Annotated[list[int] | None, Query()] = None,
    flag: bool | None = None,
    size: Annotated[int | None, Query(alias="page[size]")] = None,
    text: str = "default",
) -> Any:
    return [ids, flag, size, text]


@api.get("/native/model")
async def native_model(filters: Annotated[Filters, Query()]) -> Any:
    return filters


@api.get("/native/headers")
async def native_headers(
    x_count: Annotated[int, Header()], session: Annotated[str, Cookie()], theme: Annotated[str, Cookie()]
) -> Any:
    return [x_count, session, theme]


@api.get("/text/path/{value:path}/end")
async def text_in_path(value: str) -> Any:
    return value


@api.get("/text/query")
async def text_in_query(value: str) -> Any:
    return value


@api.get("/text/header")
async def text_in_header(value: Annotated[str, Header()]) -> Any:
    return value.encode("latin-1").decode()


@api.get("/text/cookie")
async def text_in_cookie(value: Annotated[str, Cookie()]) -> Any:
    return value


@api.get("/shelves/mine")
async def my_shelf() -> Any:
    return "my_shelf"


@api.get("/shelves/{name}")
async def get_shelf(name: str) -> Any:
    return "get_shelf"


@api.get("/shelves/{name}/keys")
async def shelf_keys(name: str) -> Any:
    return "shelf_keys"


# Bodies


class Node(BaseModel):
    name: str
    children: list["Node"] = []


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: list[str]


class Household(BaseModel):
    pets: list[Annotated[Cat | Dog, Field(discriminator="kind")]]
    rooms: dict[str, float]


class Note(BaseModel):
    text: str | None
    due: date | None = None


class Account(BaseModel):
    # Required of a reply only.
    id: int = Field(json_schema_extra={"readOnly": True})
    name: str


def raw_body(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


async def described(file: UploadFile) -> list[str | None]:
    return [file.filename, file.content_type, (await file.read()).hex()]


@api.post("/bodies/nested")
async def json_nested(household: Household) -> Any:
    return household


@api.post("/bodies/recursive")
async def json_recursive(node: Node) -> Any:
    return node.model_dump(exclude_unset=True)


@api.post("/bodies/union")
async def json_union(pet: Cat | Dog) -> Any:
    return pet


@api.patch("/bodies/nullable")
async def json_nullable(note: Note) -> Any:
    return note.model_dump(exclude_unset=True)


@api.post("/bodies/read-only", openapi_extra=raw_body("application/json", Account.model_json_schema()))
async def json_read_only(request: Request) -> Any:
    return await request.json()


@api.put("/bodies/list")
async def json_list(numbers: list[int]) -> Any:
    return numbers


@api.post("/bodies/scalar")
async def json_scalar(value: Annotated[str | int | bool, Body()]) -> Any:
    return value


@api.post("/bodies/optional")
async def json_optional(note: Note | None = None) -> Any:
    return {"has_body": note is not None}


@api.post("/slashed/")
async def trailing_slash(node: Node) -> Any:
    return node.name


@api.post("/bodies/form")
async def form(name: Annotated[str, Form()], count: Annotated[int, Form()], tags: Annotated[list[str], Form()]) -> Any:
    return {"name": name, "count": count, "tags": tags}


@api.post("/bodies/file")
async def one_file(file: UploadFile, caption: Annotated[str, Form()], tags: Annotated[list[int], Form()]) -> Any:
    return [await described(file), caption, tags]


@api.post("/bodies/files")
async def several_files(files: list[UploadFile]) -> Any:
    return [await described(file) for file in files]


@api.post("/bodies/plain-file")
async def plain_file(file: UploadFile) -> Any:
    return (await file.read()).decode()


@api.post("/bodies/text", openapi_extra=raw_body("text/plain", {"type": "string"}))
async def text_body(request: Request) -> Any:
    return [request.headers["content-type"].split(";")[0], (await request.body()).decode()]


@api.put("/bodies/bytes", openapi_extra=raw_body("application/octet-stream", {}))
async def bytes_body(request: Request) -> Any:
    return [request.headers["content-type"], (await request.body()).hex()]


# Replies


@api.get("/replies/invalid")
async def invalid(day: date) -> Any:
    return day


@api.get("/replies/busy")
async def busy() -> Any:
    raise HTTPException(429, "Slow down", headers={"Retry-After": "17"})


@api.post("/replies/broken")
async def broken() -> Any:
    raise HTTPException(500, "The disk is full")


@api.get("/replies/image")
async def image() -> Response:
    return Response(PNG, media_type="image/png")


@api.get("/replies/blob")
async def blob() -> Response:
    return Response(BYTES, media_type="application/octet-stream")


@api.get("/replies/text")
async def latin_text() -> Response:
    return Response("café".encode("latin-1"), media_type="text/plain; charset=iso-8859-1")


@api.get("/replies/rows")
async def rows(count: int) -> Any:
    return ROWS[:count]


@api.delete("/replies/nothing", status_code=204)
async def nothing() -> None:
    pass


@api.head("/replies/head")
async def head() -> Response:
    return Response(BYTES, media_type="application/octet-stream", headers={"ETag": '"v7"'})


# Security schemes. Each answers with the credential backwards, so that no reply holds it.

OAUTH_FLOWS = OAuthFlows(clientCredentials=OAuthFlowClientCredentials(tokenUrl=f"{ROOT}/token"))
header_key = schemes.APIKeyHeader(name="X-Key", scheme_name="HeaderKey")
query_key = schemes.APIKeyQuery(name="key", scheme_name="QueryKey")
basic = schemes.HTTPBasic(scheme_name="Basic")
bearer = schemes.HTTPBearer(scheme_name="Bearer")
oauth = schemes.OAuth2(flows=OAUTH_FLOWS, scheme_name="OAuth")


@api.get("/secured/header")
async def with_header_key(key: Annotated[str, Depends(header_key)]) -> Any:
    return key[::-1]


@api.get("/secured/query")
async def with_query_key(key: Annotated[str, Depends(query_key)]) -> Any:
    return key[::-1]


@api.get("/secured/basic")
async def with_basic(login: Annotated[schemes.HTTPBasicCredentials, Depends(basic)]) -> Any:
    return f"{login.username}:{login.password}"[::-1]


@api.get("/secured/bearer")
async def with_bearer(login: Annotated[schemes.HTTPAuthorizationCredentials, Depends(bearer)]) -> Any:
    return login.credentials[::-1]


@api.get("/secured/oauth")
async def with_oauth(authorization: Annotated[str, Depends(oauth)]) -> Any:
    return authorization.removeprefix("Bearer ")[::-1]


@api.post("/token", include_in_schema=False)
async def token(
    login: Annotated[schemes.HTTPBasicCredentials, Depends(basic)], grant_type: Annotated[str, Form()]
) -> Any:
    if (login.username, login.password) != CLIENT or grant_type != "client_credentials":
        raise HTTPException(401)
    return {"access_token": ISSUED_TOKEN, "token_type": "Bearer", "expires_in": 3600}
