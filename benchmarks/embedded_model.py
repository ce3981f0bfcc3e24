"""Speed and quality of the embedded model at each quantisation.

    python -m benchmarks.embedded_model [--model REPOSITORY] Q4_0 Q8_0

The model writes the one-line body of twelve small functions, eight choices at a time. A choice is
right if it is a plain expression that gives the expected value. Times are the server's CPU time.
"""

import argparse
import ast
import math
import os
import resource
import tempfile
import time
from pathlib import Path
from threading import Event

from gguf import GGMLQuantizationType

from rsi.models.chat import BadReply, Message, Request
from rsi.models.connect import connect
from rsi.models.convert import convert
from rsi.models.embedded import DEFAULT_MODEL
from rsi.models.hub import download
from rsi.settings.model import ModelSettings
from tests.scripted_model import MemoryAccount

A, B, C = 7, 3, 12
FUNCTIONS = {
    "the mean of a, b and c": (A + B + C) / 3,
    "the largest of a, b and c, minus the smallest": C - B,
    "the distance between a and b, divided by c": (A - B) / C,
    "the square of a, minus twice b": A**2 - 2 * B,
    "a as a percentage of c": 100 * A / C,
    "the sum of the squares of a, b and c": A**2 + B**2 + C**2,
    "the room left in a van of capacity c that holds loads a and b": C - A - B,
    "c clamped to lie between b and a": A,
    "the remainder when a times b is divided by c": A * B % C,
    "the point halfway between b and c": (B + C) / 2,
    "the surface area of a box with sides a, b and c": 2 * (A * B + B * C + A * C),
    "the price a, less a discount of b percent": A * (1 - B / 100),
}
NAMES = {"a": A, "b": B, "c": C, "abs": abs, "min": min, "max": max, "sum": sum}


def is_right(text, expected):
    try:
        tree = ast.parse(text.strip(), mode="eval")
        if any(isinstance(node, ast.Attribute) for node in ast.walk(tree)):
            return False
        value = eval(compile(tree, "reply", "eval"), {"__builtins__": {}} | NAMES)
        return math.isclose(value, expected)
    except (SyntaxError, NameError, TypeError, ArithmeticError):
        return False


def ask(model, meaning):
    request = Request(
        (Message("user", f"Write a one-line Python function that returns {meaning}."),),
        prefill=f'def f(a, b, c):\n    """Return {meaning}."""\n    return ',
        stop=("\n",),
        choices=8,
        max_tokens=32,
        temperature=0.8,
    )
    try:
        return model.complete(request).texts
    except BadReply:
        return ()


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(weights):
    account, before = MemoryAccount(), children_cpu_s()
    with connect(ModelSettings(model=str(weights)), account, Event()) as model:
        right = sum(
            is_right(text, expected)
            for meaning, expected in FUNCTIONS.items()
            for text in ask(model, meaning)
        )
    receipts = account.receipts.values()
    peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(
        f"  right {right} of {8 * len(FUNCTIONS)}; {sum(r.usage.output for r in receipts)} tokens;"
        f" a call: {(children_cpu_s() - before) / len(receipts):.1f} s of CPU,"
        f" {sum(r.seconds for r in receipts) / len(receipts):.1f} s of wall time"
        f" at load {os.getloadavg()[0]:.1f}; largest server so far {peak_gb:.1f} GB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("quantisations", nargs="+")
    arguments = parser.parse_args()
    folder = download(arguments.model, None, lambda done, total: None)
    for name in arguments.quantisations:
        with tempfile.TemporaryDirectory() as scratch:
            weights, before = Path(scratch, "model.gguf"), time.process_time()
            convert(folder, weights, lambda done, total: None, GGMLQuantizationType[name])
            print(
                f"{name}: {weights.stat().st_size / 1e9:.2f} GB,"
                f" converted in {time.process_time() - before:.0f} s of CPU"
            )
            measure(weights)


if __name__ == "__main__":
    main()
