"""Runs on a Dask cluster. `station` is what a worker does, and `runner` is the loop's way in."""

from importlib.util import find_spec

from rsi.errors import UsageError


def require_extra() -> None:
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise UsageError(
            "a cluster needs rsi's `cluster` extra; `pip install '.[cluster]'` in a clone"
        )
