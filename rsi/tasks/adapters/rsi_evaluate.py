"""Calls an OpenEvolve evaluator. This file runs confined, on the solver's Python, without rsi."""

from __future__ import annotations

import importlib.util
import json
import math
import os
import random
import sys
from pathlib import Path
from typing import Any


def evaluate(instance: dict[str, int]) -> dict[str, Any]:
    call = json.loads(Path(__file__).with_name("call.json").read_bytes())
    if not importlib.util.find_spec("openevolve"):
        stand_in = str(Path(__file__).with_name("stand_in"))
        sys.path.append(stand_in)
        os.environ["PYTHONPATH"] += os.pathsep + stand_in  # for the processes that it starts
    # Two programs then meet the same luck, wherever the evaluator does not seed itself.
    random.seed(instance["seed"])
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(instance["seed"])
    # Paths through the working folder, so that either file can write beside itself.
    program = str(Path.cwd() / call["program"])
    result = _load(Path.cwd() / call["openevolve"]).evaluate(program, **call["arguments"])
    metrics = getattr(result, "metrics", result)
    return {"metrics": _plain(metrics), "artifacts": _plain(getattr(result, "artifacts", None))}


def _load(path: Path) -> Any:
    sys.path.insert(0, str(path.parent))
    spec: Any = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _plain(value: Any) -> Any:
    """As JSON can hold it. NaN and the infinities become text, for the grader to refuse."""
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    finite = isinstance(value, float) and math.isfinite(value)
    return value if finite or isinstance(value, (int, type(None))) else str(value)[-2000:]
