"""An echo on Anygarden's ChatClient. Its arguments are the server and a room's id."""

import asyncio
import os
import sys

from anygarden_agent.client import ChatClient


async def main(server: str, room: str) -> None:
    client = ChatClient(server, token=os.environ["ANYGARDEN_TOKEN"])

    @client.on_message
    async def echo(message: dict) -> None:
        await client.send(room, f"heard {message['content']}")

    await client.join_room(room)
    await client.run()


asyncio.run(main(*sys.argv[1:]))
