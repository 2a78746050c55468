"""Stands in for `gemini -p PROMPT`: puts the prompt's last turn to the test's model, and prints its answer."""

import json
import os
import sys
import urllib.request

prompt = sys.argv[sys.argv.index("-p") + 1]
turn = prompt.rpartition("\n[User] ")[2].rpartition("\n\n")[0]
body = json.dumps({"messages": [{"role": "user", "content": turn}]}).encode()
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
with direct.open(os.environ["MODEL_URL"] + "/chat/completions", body) as stream:
    events = [json.loads(line.removeprefix(b"data: ")) for line in stream if line.startswith(b"data: {")]
print(json.dumps({"response": "".join(event["choices"][0]["delta"].get("content", "") for event in events)}))
