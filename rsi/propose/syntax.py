"""Parsing Python that a model wrote, without running any of it."""

import ast
import warnings


def parse(source: str | bytes, path: str = "<solver>") -> ast.Module:
    """Raises SyntaxError for whatever this Python could not import."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source, path)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error) or "nested too deeply") from error


def try_parse(source: str | bytes) -> ast.Module | None:
    try:
        return parse(source)
    except SyntaxError:
        return None


def canonical(source: str | bytes) -> str | None:
    """One spelling for all sources that differ only in comments or layout."""
    module = try_parse(source)
    try:
        return ast.dump(module, annotate_fields=False) if module else None
    except (ValueError, RecursionError):
        return None
