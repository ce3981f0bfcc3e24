"""Hands the practice tools to a running agent, through a port on loopback."""

import hmac
import json
import secrets
import shlex
import socket
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from threading import Event
from typing import TypeVar

from pydantic import Base64Bytes, BaseModel

from rsi.trees.tree import MAX_BYTES, File

T = TypeVar("T")
Answer = Callable[[str, str, dict[str, File]], tuple[str, bool]]
"""From a tool, its arguments and the agent's files, to a text and whether all went well."""

POLL_S = 0.02
PATIENCE_S = 10  # with a caller that has gone quiet


class _Call(BaseModel):
    tool: str
    arguments: str
    files: dict[str, tuple[Base64Bytes, bool]]


def with_tools(
    run: Callable[[Path, Event], T], answer: Answer, solver: Path, kit: Path, stop: Event
) -> T:
    """Answer calls while `run(program, halt)` lasts. The program is written into `kit`.

    It is the agent that gets a thread, because tasks and the ledger belong to this one.
    """
    token, halt = secrets.token_hex(16), Event()
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        listener.settimeout(POLL_S)
        program = _install(kit, listener.getsockname()[1], token, solver)
        running = thread.submit(run, program, halt)
        try:
            while not (running.done() or stop.is_set()):
                with suppress(TimeoutError), listener.accept()[0] as connection:
                    _serve(connection, token, answer)
        finally:
            halt.set()
        return running.result()


def _install(kit: Path, port: int, token: str, solver: Path) -> Path:
    client, program = kit / "client.py", kit / "rsi-tool"
    client.write_bytes(files(__package__).joinpath("client.py").read_bytes())
    words = shlex.join(map(str, (sys.executable, "-I", "-S", client, port, token, solver)))
    program.write_text(f'#!/bin/sh\nexec {words} "$@"\n', encoding="utf-8")
    program.chmod(0o700)
    return program


def _serve(connection: socket.socket, token: str, answer: Answer) -> None:
    connection.settimeout(PATIENCE_S)
    try:
        with connection.makefile("rb") as stream:
            if not hmac.compare_digest(stream.readline(100).strip(), token.encode()):
                return
            call = _Call.model_validate_json(stream.readline(2 * MAX_BYTES))
    except OSError:
        return
    except ValueError:
        text, ok = "the call cannot be read; is the working folder full of large files?", False
    else:
        sent = {path: File(*file) for path, file in call.files.items()}
        text, ok = answer(call.tool, call.arguments, sent)
    with suppress(OSError):  # the agent may have stopped waiting
        connection.sendall(json.dumps({"text": text, "ok": ok}).encode())
