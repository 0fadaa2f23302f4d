"""The benchmark's peer for the OpenAPI bridge.

usage: fastmcp_server.py DOCUMENT ORIGIN
"""

import json
import sys
from pathlib import Path

import httpx2
from fastmcp import FastMCP

document, origin = sys.argv[1:]
server = FastMCP.from_openapi(
    json.loads(Path(document).read_bytes()),
    client=httpx2.AsyncClient(base_url=origin, trust_env=False),
    mcp_names={
        "licenses/get": "licenses_get",
        "issues/list-for-repo": "issues_list_for_repo",
    },
    # Cubby does not check replies against the document either.
    validate_output=False,
)
server.run(show_banner=False)
