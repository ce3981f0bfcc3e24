"""The program behind $RSI_TOOL. It runs inside the agent's confinement, and imports no rsi.

It sends the solver's files itself, so that rsi never opens a path that a running agent controls.
"""

import base64
import json
import os
import socket
import sys
from pathlib import Path

SKIPPED = {".git", ".venv", "__pycache__", ".rsi-agent"}


def main(port: str, token: str, folder: str, tool: str = "", *words: str) -> int:
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        arguments = words[0]
    else:
        arguments = json.dumps(dict(word.partition("=")[::2] for word in words))
    request = {"tool": tool, "arguments": arguments, "files": _files(Path(folder))}
    with socket.create_connection(("127.0.0.1", int(port))) as connection:
        connection.sendall(f"{token}\n{json.dumps(request)}\n".encode())
        reply = json.load(connection.makefile("rb"))
    print(reply["text"])
    return int(not reply["ok"])


def _files(root: Path) -> dict[str, tuple[str, bool]]:
    files = {}
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in SKIPPED]
        for path in filter(Path.is_file, (Path(parent, name) for name in names)):
            data = base64.b64encode(path.read_bytes()).decode()
            files[path.relative_to(root).as_posix()] = data, bool(path.stat().st_mode & 0o100)
    return files


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
