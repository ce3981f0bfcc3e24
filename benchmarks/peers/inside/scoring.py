"""Scores a program in this process, as the peers' users do."""

from functools import lru_cache
from importlib import import_module
from pathlib import Path


@lru_cache(8)
def solver_of(program):
    exec(program, names := {})
    return names["solve"]


@lru_cache(512)
def _instance(task, seed):
    return import_module(task).generate(seed)


def score(task, program, seed):
    """`task` names a module with `generate` and `grade`. As in rsi, a failure scores 0."""
    instance = _instance(task, seed)
    try:
        return import_module(task).grade(instance, solver_of(program)(instance))
    except Exception:
        return 0.0


def counted_score(task, program, seed):
    """Each run adds a byte to a file of the working folder, whichever process makes it."""
    with Path("runs").open("ab", buffering=0) as tally:
        tally.write(b".")
    return score(task, program, seed)
