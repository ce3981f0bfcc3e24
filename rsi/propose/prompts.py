"""Renders prompts from the template files, within a limit on their size."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from jinja2 import Environment

from rsi.propose.proposer import Attempt, Brief, Rollback
from rsi.propose.regions import Region, is_editable, regions_of
from rsi.propose.text import Text, is_binary, readable
from rsi.templating import environment
from rsi.text import one_line
from rsi.trees.tree import Tree

LINES_AROUND_REGION = 30
SMALLEST_EXCERPT = 400


@dataclass(frozen=True)
class Excerpt:
    path: str
    text: str
    editable: bool
    whole: bool


@dataclass(frozen=True)
class Listing:
    """As much of a solver as fits, and the names of some of the rest."""

    shown: tuple[Excerpt, ...]
    named: tuple[str, ...]
    unnamed: int


def render(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.md.j2").render(values).strip()


def fence(text: str, path: str = "") -> str:
    """The fence is longer than any run of backticks within, so the text cannot close it."""
    mark = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{mark}{language(path)}\n{text.rstrip()}\n{mark}"


def language(path: str) -> str:
    suffix = PurePosixPath(path).suffix[1:]
    return "python" if suffix == "py" else suffix if suffix.isalnum() else ""


def clip(text: str, limit: int) -> str:
    """Keeps both ends: a traceback says most at its last line, a statement at its first."""
    gap = "\n[…]\n"
    if len(text) <= limit:
        return text
    half = max(limit - len(gap), 2) // 2
    return text[:half] + gap + text[-half:]


def shortened(brief: Brief, chars: int) -> Brief:
    """The brief with each part held to its share of `chars`. Few briefs fill half of it."""
    names = list(brief.statements)[: max(chars // 2000, 1)]
    lines, width = min(max(chars // 4000, 1), 30), min(chars // 24, 160)
    return replace(
        brief,
        rules=clip(brief.rules, chars // 12),
        statements={
            one_line(name, 60): clip(brief.statements[name], chars // 6 // len(names))
            for name in names
        },
        steer=clip(brief.steer, chars // 16),
        on_trial=[one_line(summary, width) for summary in brief.on_trial[-lines:]],
        tried=[
            Attempt(one_line(a.summary, width), one_line(a.fate, width))
            for a in brief.tried[-lines:]
        ],
        example=clip(brief.example, chars // 24),
        digest=clip(brief.digest, chars // 32),
        rollbacks=[
            Rollback(one_line(each.verdict, 3 * width), clip(each.diff, chars // 48))
            for each in brief.rollbacks[-min(lines, 3) :]
        ],
        diagnosis=clip(brief.diagnosis, chars // 8),
        lessons=_first_within(brief.lessons, chars // 16),
    )


def short_statement(brief: Brief, chars: int, *, goal_only: bool = False) -> str:
    """A statement's first paragraph is its goal; the rest describes instances and answers."""
    texts = [text.strip() for text in brief.statements.values()]
    texts = [text.partition("\n\n")[0] for text in texts] if goal_only else texts
    return clip("\n\n".join(dict.fromkeys(texts)), chars)


def listing(tree: Tree, brief: Brief, chars: int, first: Collection[str] = ()) -> Listing:
    """Files are shown in order of their bearing on a change, `first` before all."""
    solver = brief.solver
    regions = regions_of(tree, solver.editable)
    marked = {region.path for region in regions}
    entry = (solver.entry or "").rpartition(":")[0]

    def rank(path: str) -> tuple[bool, ...]:
        leads = (path in first, path in marked, path in brief.steer, path == entry)
        return tuple(not lead for lead in (*leads, is_editable(path, solver.editable)))

    room = chars * 9 // 10
    shown: list[Excerpt] = []
    left_out = []
    for place, _, path in sorted((rank(p), len(file.data), p) for p, file in tree.items()):
        room_here = room - len(path) - 60  # for its heading
        spans = [region for region in regions if region.path == path]
        text, whole = _excerpt(tree, path, spans, room_here, partly=not all(place[:-1]))
        if text is None and not shown:
            text, whole = _excerpt(tree, path, spans, room_here // 2, partly=True)
        if text is None:
            left_out.append(f"{path} (binary)" if is_binary(tree[path]) else path)
        else:
            shown.append(Excerpt(path, text, is_editable(path, solver.editable), whole))
            room = room_here - len(fence(text, path))
    named = _first_within(left_out, room + chars // 10)
    return Listing(tuple(shown), named, len(left_out) - len(named))


def _excerpt(
    tree: Tree, path: str, regions: Sequence[Region], room: int, partly: bool
) -> tuple[str | None, bool]:
    file = tree[path]
    if is_binary(file) or (len(file.data) > room and not (partly and room >= SMALLEST_EXCERPT)):
        return None, False
    lines = Text.of(file).lines
    if len(fence(text := readable(lines), path)) <= room:
        return text, True
    if regions:
        margin = LINES_AROUND_REGION
        near = (lines[max(r.start - margin, 0) : r.stop + margin] for r in regions)
        text = "\n[…]\n".join(map(readable, near))
    text = clip(text, room * 3 // 4)
    return text if len(fence(text, path)) <= room else None, False


def _first_within(names: Sequence[str], room: int) -> tuple[str, ...]:
    kept = []
    for name in names:
        if (room := room - len(name) - 2) < 0:
            break
        kept.append(name)
    return tuple(kept)


@cache
def _templates() -> Environment:
    templates = environment("rsi.propose")
    templates.filters.update(fence=fence, clip=clip, json=json.dumps)
    return templates
