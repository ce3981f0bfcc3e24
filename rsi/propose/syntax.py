"""Parsing Python that a model wrote, without running any of it."""

import ast
import builtins
import warnings
from collections.abc import Iterator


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


def node_count(module: ast.Module) -> int:
    """Of the code alone: a docstring is a statement and its string, and counts for nothing."""
    nodes = list(ast.walk(module))
    bare = [node for node in nodes if isinstance(node, ast.Expr)]
    return len(nodes) - 2 * sum(isinstance(node.value, ast.Constant) for node in bare)


def lost_definition(old: str, new: str) -> str | None:
    """A top-level name of `old` that `new` still uses, and binds nowhere."""
    before, after = try_parse(old), try_parse(new)
    if not (before and after):
        return None
    nodes = list(ast.walk(after))
    bound = {name for node in nodes for name in bound_in(node)}
    lost = {node.id for node in nodes if isinstance(node, ast.Name)} - bound - set(dir(builtins))
    return None if "*" in bound else min(lost.intersection(bound_in(before)), default=None)


def bound_in(scope: ast.AST) -> Iterator[str]:
    """The names that a module or function binds in its own scope."""
    for node in ast.iter_child_nodes(scope):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.arg(arg=name):
                yield name
            case ast.Name(id=name, ctx=ast.Store()):
                yield name
            case ast.alias(name=name, asname=other):
                yield other or name.partition(".")[0]
            case ast.Lambda() | ast.comprehension() | ast.AsyncFunctionDef():
                pass
            case _:
                yield from bound_in(node)
