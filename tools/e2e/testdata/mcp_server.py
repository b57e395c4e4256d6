"""A small MCP server on standard input and output."""
import json
import os
import sys


def write():
    with open("written", "a") as file:
        file.write("by the server\n")
    return "wrote"


def die():
    sys.exit("the server's last words")


tools = {
    "write": write,
    "die": die,
    "environment": lambda: json.dumps(dict(os.environ)),
    "home": lambda: " ".join(os.listdir(os.environ["HOME"])),
}

for line in sys.stdin:
    request = json.loads(line)
    answer = {"jsonrpc": "2.0", "id": request.get("id")}
    if answer["id"] is None:
        continue
    elif request["method"] == "initialize":
        answer["result"] = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "test", "version": "1"}}
    elif request["method"] == "tools/list":
        answer["result"] = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in tools]}
    elif request["method"] == "tools/call":
        answer["result"] = {"content": [{"type": "text", "text": tools[request["params"]["name"]]()}]}
    else:
        answer["error"] = {"code": -32601, "message": "no such method"}
    print(json.dumps(answer), flush=True)
