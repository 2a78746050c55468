"""A small ACP agent that does what the last line of its prompt says, and keeps its sessions in its folder."""

import json
import sys
import uuid
from pathlib import Path
from typing import Any

SESSIONS = Path("sessions")


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def say(text: str) -> None:
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    send(method="session/update", params={"update": update})


def answer(prompt: str, turn: int) -> str:
    match prompt.rsplit("boss: ", 1)[-1].rsplit("@bot ", 1)[-1].split():
        case ["count"]:
            count = prompt.count("boss: ") + prompt.count("ana: ")
            return f"turn {turn}, with {count} question{'s' * (count != 1)}"
        case ["note"]:
            return "Noted. <notes>likes tea</notes>"
        case [kind, path]:
            say("Let me see.")
            options = [{"optionId": name, "kind": name} for name in ("allow_always", "allow_once", "reject_once")]
            call = {"toolCallId": "1", "title": kind, "kind": kind, "rawInput": {"path": path}}
            send(id="p", method="session/request_permission", params={"toolCall": call, "options": options})
            return json.loads(input())["result"]["outcome"]["optionId"]
    return ""


def handle(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        return {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
    if method == "session/new":
        SESSIONS.mkdir(exist_ok=True)
        session = SESSIONS / uuid.uuid4().hex
        session.touch()
        return {"sessionId": session.name}
    session = SESSIONS / params["sessionId"]
    turns = session.read_text()
    if method == "session/load":
        say("An earlier answer.")
        return {}
    session.write_text(turns + ".")
    say(answer(params["prompt"][0]["text"], len(turns) + 1))
    return {"stopReason": "end_turn"}


for line in sys.stdin:
    request = json.loads(line)
    try:
        send(id=request["id"], result=handle(request["method"], request["params"]))
    except FileNotFoundError:
        send(id=request["id"], error={"code": -32002, "message": "Resource not found"})
