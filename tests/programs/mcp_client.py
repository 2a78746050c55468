"""The official MCP client, driven a line at a time: `N TOOL {arguments}` in, `#N="result"` out.

mcp_client.py URL                 with the token in TOKEN
mcp_client.py PROGRAM ARG...
"""

import json
import os
import sys

import anyio
import httpx2 as httpx
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client


async def main(target: str, *arguments: str) -> None:
    if target.startswith("http"):
        http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {os.environ['TOKEN']}"}, timeout=60, trust_env=False
        )
        transport = streamable_http_client(target, http_client=http)
    else:
        transport = stdio_client(StdioServerParameters(command=target, args=list(arguments), env=dict(os.environ)))
    async with Client(transport) as client:
        print("tools:", *sorted(tool.name for tool in (await client.list_tools()).tools), flush=True)
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            number, tool, given = line.split(" ", 2)
            result = await client.call_tool(tool, json.loads(given))
            print(f"#{number}=" + json.dumps("error: " * result.is_error + result.content[0].text), flush=True)


anyio.run(main, *sys.argv[1:])
