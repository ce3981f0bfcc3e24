"""Formulas: regions that hold one `return`, and the check of a new expression for one."""

import ast
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rsi.propose.pieces import Piece, marked_pieces
from rsi.propose.regions import MARKER
from rsi.propose.syntax import bound_in, try_parse
from rsi.propose.text import Text, indent_of
from rsi.trees.tree import Tree

LONGEST = 240
PURE_BUILTINS = frozenset(
    {"abs", "all", "any", "bool", "divmod", "enumerate", "float", "int", "len", "list"}
    | {"max", "min", "pow", "range", "round", "set", "sorted", "sum", "tuple", "zip"}
)


@dataclass(frozen=True)
class Formula:
    piece: Piece
    head: tuple[str, ...]  # its function, from `def` down to the region, flush left
    function: str  # its name
    indent: str  # of the `return`, under that head
    expression: str
    arguments: tuple[str, ...]
    variables: frozenset[str]  # the arguments and other locals
    globals: frozenset[str]

    @property
    def key(self) -> tuple[str, str, str]:
        """Names the same formula in another tree, where its lines may have moved."""
        return self.piece.path, self.piece.name, self.head[0]

    def filled(self, tree: Tree, expression: str) -> Tree:
        old = next(filter(str.strip, self.piece.lines(tree)))
        return self.piece.filled(tree, [f"{indent_of(old)}return {expression}"])


def formulas_of(tree: Tree, editable: Sequence[str]) -> list[Formula]:
    pieces = (piece for piece in marked_pieces(tree, editable) if piece.path.endswith(".py"))
    return [formula for piece in pieces for formula in _formula(tree, piece)]


def expression_in(text: str) -> str | None:
    """The expression in one spelling, so that repeats look alike; None if it is not one."""
    module = try_parse(text.strip()) if len(text) <= LONGEST else None
    match module:
        case ast.Module(body=[ast.Expr(value=value)]):
            return ast.unparse(value)
    return None


def flaw(formula: Formula, expression: str) -> str | None:
    """Why a well-formed expression cannot be worth a run."""
    nodes = list(ast.walk(ast.parse(expression)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    used = {name.id for name in names} - bound
    if unknown := sorted(used - formula.variables - formula.globals - PURE_BUILTINS):
        return f"it uses an unknown name, {unknown[0]}"
    if formula.function in used - formula.variables:
        return "it calls itself"
    if formula.variables and not used & formula.variables:
        return "it is a constant"
    for node in nodes:
        match node:
            case ast.Yield() | ast.YieldFrom() | ast.Await():
                return "it is not a plain value"
            case ast.Attribute(value=ast.Name("math"), attr=name) if not hasattr(math, name):
                return f"it uses an unknown name, math.{name}"
    return None


def _formula(tree: Tree, piece: Piece) -> Iterator[Formula]:
    file = tree[piece.path]
    body = [line for line in piece.lines(tree) if line.strip()]
    if len(body) != 1 or not (module := try_parse(file.data)):
        return
    nodes = list(ast.walk(module))
    returns = [
        n for n in nodes if isinstance(n, ast.Return) and piece.start < n.lineno <= piece.stop
    ]
    around = [
        node
        for node in nodes
        if isinstance(node, ast.FunctionDef) and node.lineno <= piece.start < (node.end_lineno or 0)
    ]
    if not (around and returns and returns[0].value and body[0].lstrip().startswith("return")):
        return
    lines, function = Text.of(file).lines, around[-1]
    margin = indent_of(lines[function.lineno - 1])
    head = (line for line in lines[function.lineno - 1 : piece.start] if not MARKER.match(line))
    arguments = tuple(n.arg for n in ast.walk(function.args) if isinstance(n, ast.arg))
    yield Formula(
        piece,
        head=tuple(line.removeprefix(margin) for line in head),
        function=function.name,
        indent=indent_of(body[0]).removeprefix(margin),
        expression=ast.unparse(returns[0].value),
        arguments=arguments,
        variables=frozenset(name for scope in around for name in bound_in(scope)),
        globals=frozenset(bound_in(module)),
    )
