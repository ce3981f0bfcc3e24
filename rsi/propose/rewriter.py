"""The proposer that has a model rewrite one region, function or small file at a time."""

import ast
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from rsi.errors import UsageError
from rsi.models.chat import Message, Model, Request
from rsi.propose.asking import converse
from rsi.propose.bounds import require_change
from rsi.propose.drafts import REASONING_CHARS, Crash, repaired
from rsi.propose.markdown import Code, without_thought
from rsi.propose.pieces import Piece, marked_pieces, unmarked_pieces
from rsi.propose.prompts import clip, fence, render, short_statement
from rsi.propose.proposer import Brief, Draft, ProposalFailed
from rsi.propose.regions import MARKER
from rsi.propose.replies import read_parts, summary_of
from rsi.propose.syntax import try_parse
from rsi.propose.text import Text, indent_of, readable
from rsi.text import one_line
from rsi.trees.diff import unified_diff
from rsi.trees.tree import Tree

DEFINITION = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
NOT_LOGIC = (".md", ".rst", ".json", ".csv", ".lock", ".toml")


@dataclass
class Rewriter:
    model: Model
    retries: int
    chars: int
    prefill: bool  # whether the model can be made to start in the middle of its reply
    turn: int | None = None

    def propose(self, parent: Tree, brief: Brief) -> Draft:
        pieces = self._pieces(parent, brief)
        # Starting from the count of past tries lets a later round reach the later pieces.
        self.turn = len(brief.tried) if self.turn is None else self.turn + 1
        return self._rewrite(parent, pieces[self.turn % len(pieces)], brief, None)

    def repair(self, parent: Tree, draft: Draft, error: str, brief: Brief) -> Draft:
        changed = draft.tree.changes_since(parent)
        old, new = (
            [piece for piece in _all_pieces(tree, brief, self._limit) if piece.path in changed]
            for tree in (parent, draft.tree)
        )
        before = {(piece.path, piece.lines(parent)) for piece in old}
        for piece in new:
            if (piece.path, piece.lines(draft.tree)) not in before:
                crash = Crash(draft.summary, clip(error, self.chars // 10))
                return repaired(parent, draft, self._rewrite(draft.tree, piece, brief, crash))
        raise ProposalFailed("no-change", "the draft changed no piece that could be repaired")

    @property
    def _limit(self) -> int:
        """A piece is shown, written again and, on a retry, quoted: so it gets a quarter."""
        return self.chars // 4

    def _pieces(self, tree: Tree, brief: Brief) -> list[Piece]:
        limit = self._limit
        pieces = [piece for piece in _all_pieces(tree, brief, limit) if piece.size <= limit]
        logic = [piece for piece in pieces if not piece.path.endswith(NOT_LOGIC)]
        if not pieces:
            raise UsageError(
                f"no editable region, function or file of the solver is under {limit:,} "
                f"characters, which is all that {self.model.name} can rewrite; mark a short part "
                "with `# rsi:begin NAME` and `# rsi:end`, or choose a larger [proposer] model"
            )
        return logic or pieces

    def _rewrite(self, base: Tree, piece: Piece, brief: Brief, crash: Crash | None) -> Draft:
        lines = Text.of(base[piece.path]).lines
        code = textwrap.dedent(readable(piece.lines(base)))
        prompt = render(
            "piece",
            statement=short_statement(brief, self.chars // 6),
            piece=piece,
            context=_surroundings(lines, piece, self.chars // 4),
            code=code,
            steer=clip(brief.steer, self.chars // 16),
            crash=crash,
        )
        request = Request((Message("user", prompt),))
        if self.prefill:
            opening, *_, closing = fence(code, piece.path).split("\n")
            head = code.partition("(")[0] + "(" if piece.kind == "function" else ""
            request = Request(
                request.messages,
                max_tokens=self.chars // 12,
                temperature=0.8,
                prefill=f"{opening}\n{head}",
                stop=(f"\n{closing}",),
            )
        read = partial(_read, base, piece, brief, request)
        return converse(self.model, request, read, self.retries, self.chars // 5)


def _all_pieces(tree: Tree, brief: Brief, limit: int) -> list[Piece]:
    """A region of more than `limit` characters gives way to the functions within it."""
    regions = marked_pieces(tree, brief.solver.editable)
    long = [region for region in regions if region.size > limit]
    if regions and not long:
        return regions
    others = unmarked_pieces(tree, brief.solver.editable)
    return [region for region in regions if region not in long] + [
        piece for piece in others if not regions or any(region.holds(piece) for region in long)
    ]


def _surroundings(lines: Sequence[str], piece: Piece, chars: int) -> str:
    """The code before and after a piece, which says what names it may use."""
    before, after = readable(lines[: piece.start]), readable(lines[piece.stop :])
    if not (before + after).strip():
        return ""
    before = clip(before, chars - min(len(after), chars // 3))
    return f"{before}\n[{piece.name} goes here]\n{clip(after, chars - len(before))}".strip("\n")


def _read(base: Tree, piece: Piece, brief: Brief, request: Request, reply: str) -> Draft:
    if request.prefill:
        reply = f"{request.prefill}{reply}{request.stop[0]}"
    parts = read_parts(reply)
    codes = [part.lines for part in parts if isinstance(part, Code)]
    prose = [part for part in parts if isinstance(part, str)] if codes else []
    lines = codes[0] if codes else without_thought(reply).split("\n")
    if not codes and not (piece.path.endswith(".py") and try_parse(_flush(lines))):
        raise ProposalFailed("no-edit", "the reply has no code block")
    tree = piece.filled(base, _fitted(lines, piece, base))
    require_change(base, tree, brief.solver)
    diff = unified_diff(base, tree, context=0).split("\n")[2:]
    added = "; ".join(line[1:].strip() for line in diff if line[:1] == "+" and line[1:].strip())
    summary = one_line(f"{piece.name}: {summary_of(prose) or added}")
    return Draft(tree, summary, clip("\n".join(prose).strip(), REASONING_CHARS))


def _fitted(lines: Sequence[str], piece: Piece, base: Tree) -> list[str]:
    """Only what belongs in the piece, at the piece's own indentation."""
    if piece.kind == "file":
        return list(lines)
    old = Text.of(base[piece.path]).lines
    code = _between_markers(lines, piece.name) if piece.kind == "region" else _flush(lines)
    if piece.kind == "function":
        code = _definitions(code, piece.name, set(old[: piece.start] + old[piece.stop :]))
    anchor = next((line for line in piece.lines(base) if line.strip()), old[piece.start - 1])
    return textwrap.indent(code, indent_of(anchor)).split("\n")


def _between_markers(lines: Sequence[str], name: str) -> str:
    markers = [(at, found) for at, line in enumerate(lines) if (found := MARKER.match(line))]
    start = next((at + 1 for at, m in markers if not m["end"] and m["name"] == name), 0)
    stop = next((at for at, m in markers if m["end"] and at >= start), len(lines))
    return _flush(lines[start:stop])


def _definitions(code: str, name: str, elsewhere: set[str]) -> str:
    """The function, with whatever is new around it, less the usage examples that follow it."""
    if not (module := try_parse(code)):
        return code
    names = [getattr(node, "name", None) for node in module.body]
    if name not in names:
        raise ProposalFailed("bad-edit", f"the reply does not define {name}")
    lines, own, kept = code.split("\n"), names.index(name), []
    for at, node in enumerate(module.body):
        # The piece begins at `def`, so its own decorators are in the file already.
        decorators = () if at == own else getattr(node, "decorator_list", ())
        part = lines[min(item.lineno for item in (node, *decorators)) - 1 : node.end_lineno]
        is_example = at > own and not isinstance(node, DEFINITION)
        if at == own or not (is_example or elsewhere.issuperset(filter(None, part))):
            kept.append("\n".join(part))
    return "\n\n\n".join(kept)


def _flush(lines: Sequence[str]) -> str:
    return textwrap.dedent("\n".join(lines)).strip("\n")
