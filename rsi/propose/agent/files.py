"""Tools that read, search and edit a solver that is held in memory."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

from pydantic import PositiveInt

from rsi.propose.agent.tools import ToolError
from rsi.propose.bounds import out_of_bounds
from rsi.propose.edits import Edit, Replace, Rewrite, apply_edits
from rsi.propose.proposer import ProposalFailed
from rsi.propose.regions import is_editable
from rsi.propose.text import Text, is_binary
from rsi.settings.solver import SolverSettings
from rsi.trees.diff import unified_diff
from rsi.trees.tree import File, Tree

MOST_MATCHES = 100
WIDTH = 200
STRAY = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")


@dataclass
class Copy:
    """The agent's copy of the solver. No edit takes it out of bounds."""

    base: Tree
    tree: Tree
    solver: SolverSettings

    def tools(self) -> list[Callable[..., str]]:
        reading: list[Callable[..., str]] = [self.list_files, self.read_file, self.search]
        return [*reading, self.edit_file, self.write_file, self.delete_file, self.diff, self.undo]

    def list_files(self, glob: str = "*") -> str:
        """List the solver's files and their sizes."""
        return "\n".join(
            f"{path} {len(file.data):,} bytes"
            + ("" if is_editable(path, self.solver.editable) else " (read-only)")
            for path, file in self.tree.items()
            if fnmatchcase(path, glob)
        )

    def read_file(self, path: str, start: PositiveInt = 1, lines: PositiveInt = 200) -> str:
        """Read a file of the solver from line `start`, with line numbers."""
        path = self._known(path)
        if is_binary(self.tree[path]):
            raise ToolError(f"{path} is binary; look into it with run_script")
        whole = Text.of(self.tree[path]).lines
        shown = whole[start - 1 : start - 1 + lines]
        numbered = [f"{number}\t{line}" for number, line in enumerate(shown, start)]
        return "\n".join([f"{path} has {len(whole):,} lines", *numbered])

    def search(self, text: str, glob: str = "*") -> str:
        """Find the lines of the solver that hold this plain text, in any letter case."""
        found = [
            f"{path}:{number}: {line.strip()[:WIDTH]}"
            for path, file in self.tree.items()
            if fnmatchcase(path, glob) and not is_binary(file)
            for number, line in enumerate(Text.of(file).lines, 1)
            if text.casefold() in line.casefold()
        ]
        return "\n".join([f"{len(found):,} found", *found[:MOST_MATCHES]])

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace `old`, which must occur once in the file, with `new`."""
        path = self._known(path)
        text = "".join(f"{line}\n" for line in Text.of(self.tree[path]).lines)
        if old and text.count(old) == 1:
            return self._apply(Rewrite(path, _lines(text.replace(old, new))))
        # This forgives slips of white space, and says why it cannot match.
        return self._apply(Replace(path, _lines(old), _lines(new)))

    def write_file(self, path: str, text: str) -> str:
        """Add a file to the solver, or replace all of one. Keep experiments in run_script."""
        return self._apply(Rewrite(path.removeprefix("./"), _lines(text)))

    def delete_file(self, path: str) -> str:
        """Remove a file from the solver."""
        gone: dict[str, File | None] = {self._known(path): None}
        return self._become(self.tree.changed(gone))

    def diff(self) -> str:
        """Show all that you have changed."""
        return unified_diff(self.base, self.tree)

    def undo(self) -> str:
        """Take back all that you have changed."""
        self.tree = self.base
        return "The solver is as it was."

    def _apply(self, edit: Edit) -> str:
        try:
            return self._become(apply_edits(self.tree, [edit], self.solver.editable))
        except ProposalFailed as failure:
            raise ToolError(failure.detail.replace("the SEARCH", "the text")) from None

    def _become(self, tree: Tree) -> str:
        # Code may stop parsing between two edits, so syntax is left to ready_guard.
        if why := out_of_bounds(self.base, tree, self.solver.editable, own_python=True):
            raise ToolError(why)
        before, self.tree = self.tree, tree
        return unified_diff(before, tree, context=2) or "That changed nothing."

    def _known(self, path: str) -> str:
        if (path := path.removeprefix("./")) in self.tree:
            return path
        nearest = get_close_matches(path[:255], self.tree, 1, cutoff=0)
        raise ToolError(f"the solver has no such file; the nearest is {''.join(nearest)}")


def _lines(text: str) -> tuple[str, ...]:
    """Bytes of the file that were no UTF-8 stay as they are; a model's stray surrogates do not."""
    return Text.of(File(STRAY.sub("?", text).encode(errors="surrogateescape"))).lines
