"""The difference between two trees, for people and models to read."""

import difflib

from rsi.trees.tree import File, Tree


def unified_diff(old: Tree, new: Tree, context: int = 3) -> str:
    parts = []
    for path, after in new.changes_since(old).items():
        before = old.get(path)
        if any(file and b"\0" in file.data for file in (before, after)):
            parts.append(f"Binary file {path} differs")
            continue
        parts += difflib.unified_diff(
            _lines(before),
            _lines(after),
            f"a/{path}" if before else "/dev/null",
            f"b/{path}" if after else "/dev/null",
            n=context,
            lineterm="",
        )
    return "\n".join(parts)


def _lines(file: File | None) -> list[str]:
    return file.data.decode(errors="replace").splitlines() if file else []
