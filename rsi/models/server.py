"""The embedded model's process: it fetches the weights, then serves them on loopback.

It reads its order from the first line of stdin, and reports in JSON lines on stdout. The end of
stdin ends it, so it cannot outlive the loop however the loop dies.
"""

import json
import os
import sys
from pathlib import Path
from threading import Thread
from typing import Any

import httpx

from rsi.errors import RsiError, UsageError
from rsi.models.chat import ProviderError
from rsi.models.weights import find_weights

PROMPT_CACHE_MB = 384  # reading a prompt costs more than writing eight formulas
MOST_THREADS = 8  # beyond this, memory bandwidth sets the pace


def main() -> None:
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever the libraries print goes to the log

    def report(**fields: object) -> None:
        reports.write(f"{json.dumps(fields)}\n")

    def progress(stage: str, done: int, total: int) -> None:
        report(stage=stage, done=done, total=total)

    order = json.loads(sys.stdin.readline())
    watcher = Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    try:
        weights = find_weights(order["model"], progress)
        server = _serve(weights, order["key"], order["context"], order["slots"])
    except RsiError as error:
        report(error=str(error), usage=isinstance(error, UsageError))
    else:
        url = server.listening_address
        report(url=url, context=_context_granted(url, order["key"]))
    watcher.join()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _serve(weights: Path, key: str, context_tokens: int, slots: int) -> Any:
    try:
        import xllamacpp
    except ImportError as error:
        raise ProviderError(
            f"llama.cpp cannot be loaded ({error}); it needs OpenMP: install libgomp1 or libgomp"
        ) from None
    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE  # or they are held twice
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.cors_origins, params.cors_origins_explicit = "", True
    params.ui = params.endpoint_slots = params.warmup = False
    params.n_ctx, params.n_parallel = context_tokens, slots
    params.kv_unified = True  # the choices share one copy of the prompt
    params.cache_ram_mib = PROMPT_CACHE_MB
    params.slot_prompt_similarity = 0.9  # a prompt less like the last is looked up in that cache
    params.verbosity = 1
    threads = min(len(os.sched_getaffinity(0)), MOST_THREADS)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    try:
        return xllamacpp.Server(params)
    except RuntimeError:
        raise UsageError(
            f"llama.cpp cannot load {weights}; replace it if it is damaged or no chat model, "
            "or lower context_tokens if memory is short"
        ) from None


def _context_granted(url: str, key: str) -> int:
    """Less than was asked for, if the model was trained on less."""
    headers = {"authorization": f"Bearer {key}"}
    props = httpx.get(f"{url}/props", headers=headers, trust_env=False, timeout=None)
    return int(props.json()["default_generation_settings"]["n_ctx"])


if __name__ == "__main__":
    main()
