"""Checks two replicas behind nginx: replicas.py PORT CERTIFICATE STATE_LIFETIME_SECONDS"""

import http.client
import json
import os
import ssl
import sys
import time
from typing import Any

Json = dict[str, Any]

VERSION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
}
GREET = "test_input_required_result_elicitation"
ANSWERS = {"user_name": {"action": "accept", "content": {"name": "Ada"}}}


def post(
    method: str, params: Json, token: str = os.environ["CUBBY_TOKEN"]
) -> http.client.HTTPResponse:
    headers = {
        "host": "mcp.example.com",
        "authorization": f"Bearer {token}",
        "accept": "application/json, text/event-stream",
        "content-type": "application/json",
        "mcp-protocol-version": VERSION,
        "mcp-method": method,
    } | ({"mcp-name": params["name"]} if "name" in params else {})
    body = json.dumps(
        {
            "jsonrpc": "2.0",
            "id": 1,
            "method": method,
            "params": params | {"_meta": META},
        }
    )
    trust = ssl.create_default_context(cafile=sys.argv[2])
    connection = http.client.HTTPSConnection(
        "127.0.0.1", int(sys.argv[1]), context=trust, timeout=60
    )
    connection.request("POST", "/mcp", body, headers)
    return connection.getresponse()


def greet(state: str | None = None) -> tuple[str, Json]:
    """Returns the replica that answered, and its reply."""
    retry = {"requestState": state, "inputResponses": ANSWERS} if state else {}
    response = post("tools/call", {"name": GREET} | retry)
    return response.headers["x-replica"], json.load(response)


def assert_refused(state: str, why: str) -> None:
    refusals = dict(greet(state) for _ in range(2))
    assert len(refusals) == 2, "both replicas should have been tried"
    for reply in refusals.values():
        assert reply["error"]["code"] == -32602 and why in reply["error"]["message"], (
            reply
        )


def main() -> None:
    assert post("tools/list", {}, token="wrong").status == 401

    listener = post(
        "subscriptions/listen", {"notifications": {"toolsListChanged": True}}
    )
    assert b"acknowledged" in next(
        line for line in listener if line.startswith(b"data:")
    ), "nginx held the stream"
    listener.close()

    asker, paused = greet()
    state = paused["result"]["requestState"]
    finisher, done = greet(state)
    assert asker != finisher, "one replica got both requests"
    assert done["result"]["content"] == [{"type": "text", "text": "Hello, Ada!"}], done

    middle = len(state) // 2
    assert_refused(
        state[:middle] + ("B" if state[middle] == "A" else "A") + state[middle + 1 :],
        "was altered",
    )
    time.sleep(float(sys.argv[3]) + 1)
    assert_refused(state, "has expired")
    print(
        f"ok: {asker} asked and {finisher} finished; both refused altered and expired state"
    )


if __name__ == "__main__":
    main()
