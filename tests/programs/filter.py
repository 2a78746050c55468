"""An agent for the engine `command`: it passes its input to the stand-in for the model, and prints the answer."""

import json
import os
import sys
import urllib.error
import urllib.request

body = json.dumps({"messages": sys.stdin.read().replace("ask-tool", "ask-text")}).encode()
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
try:
    reply = json.load(opener.open(os.environ["TRANSCRIPT_MODEL"] + "/v1/chat/completions", body))
except urllib.error.HTTPError as error:
    sys.exit(json.load(error)["error"]["message"])
print(reply["choices"][0]["message"]["content"])
