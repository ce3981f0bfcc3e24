"""Runs on a Dask cluster.

In the loop, a `Fleet` holds one `Post` for each worker, and gives each run to one of them. On the
worker, a `Station` makes it with the usual runner and gateway. `relay` brings the solver's model
calls back to the loop's waiters, and `shipping` takes its files the other way.
"""

from importlib.util import find_spec

from rsi.errors import UsageError


def require_extra() -> None:
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise UsageError(
            "a cluster needs rsi's `cluster` extra; `pip install '.[cluster]'` in a clone"
        )
