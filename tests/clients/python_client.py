"""Drives Cubby with the official Python client. `setup.sh` sets the variables."""

import asyncio
import os
from typing import Literal

import httpx2
from mcp import StdioServerParameters, types
from mcp.client import Client, ClientRequestContext
from mcp.client.streamable_http import streamable_http_client

MODES: dict[Literal["legacy", "auto"], str] = {
    "legacy": "2025-11-25",
    "auto": "2026-07-28",
}


async def fill_in(
    context: ClientRequestContext, params: types.ElicitRequestParams
) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content={"name": "Ada"})


def text(words: str) -> types.TextContent:
    return types.TextContent(type="text", text=words)


async def tour(client: Client) -> None:
    assert "anything" in [tool.name for tool in (await client.list_tools()).tools]
    assert "repeat" in [prompt.name for prompt in (await client.list_prompts()).prompts]
    assert "awkward://note" in [
        str(resource.uri) for resource in (await client.list_resources()).resources
    ]

    typed = await client.call_tool("echo_typed", {"count": 2})
    assert typed.structured_content == {
        "count": 2,
        "words": [],
        "loud": None,
        "note": None,
    }
    assert (await client.call_tool("echo_typed", {})).is_error
    assert not (await client.call_tool("decorated")).is_error

    [contents] = (await client.read_resource("echo://hello")).contents
    assert isinstance(contents, types.TextResourceContents) and contents.text == "hello"
    [message] = (await client.get_prompt("repeat", {"text": "again"})).messages
    assert message.content == text("again")

    greeting = await client.call_tool("test_input_required_result_elicitation")
    assert greeting.content == [text("Hello, Ada!")]


async def main() -> None:
    home = {"CUBBY_HOME": os.environ["CUBBY_HOME"]}
    stdio = StdioServerParameters(command=os.environ["CUBBY"], args=["serve"], env=home)
    headers = {"authorization": f"Bearer {os.environ['CUBBY_TOKEN']}"}
    async with httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as web:
        for mode, version in MODES.items():
            http = streamable_http_client(os.environ["CUBBY_URL"], http_client=web)
            for name, client in {
                "stdio": Client(stdio, mode=mode, elicitation_callback=fill_in),
                "HTTP": Client(http, mode=mode, elicitation_callback=fill_in),
            }.items():
                async with client:
                    assert client.protocol_version == version
                    await tour(client)
                print(f"ok: Python over {name}, speaking {version}")


if __name__ == "__main__":
    asyncio.run(main())
