"""A check for the harnesses whose manifests pick among families."""

from collections.abc import Collection


def some_of(known: Collection[str], chosen: tuple[str, ...]) -> tuple[str, ...]:
    if not chosen or len(set(known).intersection(chosen)) < len(chosen):
        raise ValueError(f"list some of {', '.join(known)}, each once")
    return chosen
