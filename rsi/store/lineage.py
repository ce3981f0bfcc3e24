"""Generations and candidates in git.

Only plumbing is used, with the user's configuration shut out, so no identity, hook, filter or
signing setting can break a keep, and nothing that the user has staged can slip into one.
"""

import os
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from rsi.errors import RsiError
from rsi.trees.tree import Tree

BRANCH = "refs/heads/main"
_SOLVER = "solver"
_NAME, _EMAIL = "rsi", "rsi@localhost"
_STALE_LOCK_S = 3  # git holds a ref's lock for milliseconds
_NO_GIT = "git does not run here; install it, and check that `git version` works"
_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.fsync": "all",
    "core.fsyncMethod": "batch",
    "commit.gpgSign": "false",
    "i18n.commitEncoding": "UTF-8",
}


class Lineage:
    def __init__(self, root: Path) -> None:
        try:
            from git import Git  # importing it runs `git version`
        except ImportError as error:
            raise RsiError(_NO_GIT) from error
        self._git_dir = root / ".git"
        self._git = Git(root)
        self._git.update_environment(
            GIT_CONFIG_GLOBAL=os.devnull,
            GIT_CONFIG_NOSYSTEM="1",
            # Named outright, so that neither another owner nor a calling hook's variables matter.
            GIT_DIR=str(self._git_dir),
            GIT_WORK_TREE=str(root),
            GIT_INDEX_FILE=str(self._git_dir / "index"),
            GIT_OBJECT_DIRECTORY=str(self._git_dir / "objects"),
            GIT_AUTHOR_NAME=_NAME,
            GIT_AUTHOR_EMAIL=_EMAIL,
            GIT_COMMITTER_NAME=_NAME,
            GIT_COMMITTER_EMAIL=_EMAIL,
        )

    def create(self, files: Tree) -> None:
        """Make the repository, with a first commit of the workspace's own files."""
        self._run("init", "--template=", "--object-format=sha1", "--initial-branch=main")
        commit = self._run("commit-tree", self._store(files), stdin="Start the workspace\n")
        self._update_refs({BRANCH: commit})
        self._run("read-tree", BRANCH)

    def keep(self, tag: str, solver: Tree, message: str) -> str:
        """Commit the solver on the branch and tag it, both or neither. Safe to repeat."""
        if self._solver_at(tag) == solver.id:
            return self._run("rev-parse", f"refs/tags/{tag}^{{commit}}")
        head = self._run("rev-parse", "--verify", BRANCH)
        commit = self._commit(solver, head, message)
        header = f"object {commit}\ntype commit\ntag {tag}\n"
        tagger = self._run("var", "GIT_COMMITTER_IDENT")
        annotation = self._run("mktag", stdin=f"{header}tagger {tagger}\n\n{message}")
        # The second hash is what the ref must hold now; all zeros means that it must not exist.
        self._update_refs(
            {BRANCH: f"{commit} {head}", f"refs/tags/{tag}": f"{annotation} {'0' * 40}"}
        )
        return commit

    def record(self, files: Tree, message: str) -> str:
        """Commit these files on the branch, beside all that is there."""
        head = self._run("rev-parse", "--verify", BRANCH)
        commit = self._run("commit-tree", self._store(files, over=head), "-p", head, stdin=message)
        self._update_refs({BRANCH: f"{commit} {head}"})
        if self.on_branch():
            with suppress(RsiError):  # the user is in the middle of a commit or a merge
                self._run("reset", "--quiet", BRANCH, "--", *files)
        return commit

    def shelve(self, ref: str, solver: Tree, parent: str, message: str) -> None:
        """Keep a candidate reachable, off the branch."""
        self._update_refs({ref: self._commit(solver, parent, message)})

    def has_tag(self, tag: str) -> bool:
        return not self._missing([f"refs/tags/{tag}"])

    def on_branch(self) -> bool:
        return self._run("rev-parse", "--symbolic-full-name", "HEAD") == BRANCH

    def refresh_index(self, generations: set[str]) -> bool:
        """Let the index follow the branch, unless the user has staged edits of the solver."""
        try:
            staged = self._run("ls-files", "--", _SOLVER)
            if staged and self._run("write-tree", f"--prefix={_SOLVER}/") not in generations:
                return False
            self._run("reset", "--quiet", BRANCH, "--", _SOLVER)
        except RsiError:
            return False  # the user is in the middle of a commit or a merge
        return True

    def _solver_at(self, tag: str) -> str | None:
        """The hash of the solver's tree at a tag; None if there is no such tag."""
        found = self._run("cat-file", "--batch-check", stdin=f"refs/tags/{tag}:{_SOLVER}\n")
        return None if found.endswith("missing") else found.split()[0]

    def _missing(self, names: Iterable[str]) -> list[str]:
        asked = "".join(f"{name}\n" for name in names)
        lines = self._run("cat-file", "--batch-check=%(objectname)", stdin=asked).splitlines()
        return [line.removesuffix(" missing") for line in lines if line.endswith(" missing")]

    def _commit(self, solver: Tree, parent: str, message: str) -> str:
        entries = self._run("ls-tree", "-z", parent).split("\0")[:-1]
        others = [entry for entry in entries if entry.partition("\t")[2] != _SOLVER]
        listing = [*others, f"040000 tree {self._store(solver)}\t{_SOLVER}"]
        root = self._run("mktree", "-z", stdin="\0".join(listing) + "\0")
        return self._run("commit-tree", root, "-p", parent, stdin=message)

    def _store(self, tree: Tree, over: str | None = None) -> str:
        """Returns the hash of the files alone, or laid over those of a commit."""
        with tempfile.TemporaryDirectory(prefix="rsi-git-") as scratch:
            files = {file.id: file for file in tree.values()}
            blobs = [Path(scratch, name) for name in self._missing(files)]
            for blob in blobs:
                blob.write_bytes(files[blob.name].data)
            paths = "".join(f"{blob}\n" for blob in blobs)
            self._run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=paths)
            listing = "".join(f"{file.mode} {file.id}\t{path}\0" for path, file in tree.items())
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            if over:
                self._run("read-tree", over, env=index)
            self._run("update-index", "-z", "--index-info", stdin=listing, env=index)
            return self._run("write-tree", env=index)

    def _update_refs(self, updates: Mapping[str, str]) -> None:
        for ref in ("HEAD", *updates):
            self._outwait(self._git_dir / f"{ref}.lock")
        commands = "".join(f"update {ref} {hashes}\n" for ref, hashes in updates.items())
        self._run("update-ref", "--stdin", stdin=f"start\n{commands}commit\n")

    @staticmethod
    def _outwait(lock: Path) -> None:
        deadline = time.monotonic() + _STALE_LOCK_S
        while lock.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        lock.unlink(missing_ok=True)

    def _run(self, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        from git import GitCommandError, GitCommandNotFound

        config = [word for pair in _CONFIG.items() for word in ("-c", "=".join(pair))]
        with tempfile.TemporaryFile() as source:
            source.write(os.fsencode(stdin))
            source.seek(0)
            try:
                # In a session of its own, git finishes its step and unlocks even if we are killed.
                output = self._git.execute(
                    ["git", *config, *arguments], istream=source, env=env, start_new_session=True
                )
            except GitCommandNotFound as error:  # it went after the import, or that did not look
                raise RsiError(_NO_GIT) from error
            except GitCommandError as error:
                said = " ".join(error.stderr.split()).removeprefix("stderr: ")
                raise RsiError(f"git {arguments[0]} failed with {said}") from error
        return str(output)
