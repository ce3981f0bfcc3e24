"""What a `command` proposer is started with: its program, and a small environment."""

import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rsi.errors import UsageError
from rsi.propose.proposer import ProposalFailed
from rsi.settings.proposer import ProposerSettings
from rsi.trees.tree import Tree

INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|TZ|LANG|LANGUAGE|LC_\w+|(?i:(https?|all|no)_proxy)"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
)
INTERPRETER = re.compile(r"(python|pypy)[\d.]*|(ba|da|z)?sh|node|ruby|perl")
PLAIN_FLAGS = ("-u", "-B", "-I")
SCRIPT = re.compile(r"[\w./][\w ./@+-]*")
SHORTEST_SECRET = 4  # a value such as "1" is a switch, and masking it would garble all output
SHORTEST_KEY = 12  # a shorter value, such as a model's name, may be in code by right


@dataclass(frozen=True)
class Launch:
    words: tuple[str, ...]
    env: Mapping[str, str]
    secrets: Mapping[str, str]  # each value, longest first, and its variable's name
    code: Path  # the program, or the script that an interpreter is given
    private: tuple[Path, ...]

    def masked(self, text: str) -> str:
        for value, name in self.secrets.items():
            text = text.replace(value, f"[{name}]")
        return text

    def refuse_leaks(self, base: Tree, tree: Tree) -> None:
        """A draft goes into git and later prompts, so a key in one would spread."""
        keys = {os.fsencode(v): n for v, n in self.secrets.items() if len(v) >= SHORTEST_KEY}
        for path, file in tree.changes_since(base).items():
            before = base[path].data if path in base else b""
            for key, name in keys.items():
                if file and key in file.data + path.encode() and key not in before:
                    raise ProposalFailed("leak", f"{self.masked(path)} holds the value of {name}")


def prepare(
    settings: ProposerSettings, private: Sequence[Path], environ: Mapping[str, str]
) -> Launch:
    """`private` begins with the workspace, which is where relative paths start."""
    named = [name for name in (settings.api_key_env, *settings.env) if name]
    if missing := [name for name in named if not environ.get(name)]:
        raise UsageError(f"{missing[0]} is not set; export it, or remove it from [proposer]")
    env = {k: value for k, value in environ.items() if k in named or INHERITED.fullmatch(k)}
    secrets = {env[name]: name for name in named if len(env[name]) >= SHORTEST_SECRET}
    for name, value in env.items():
        if name.lower().endswith("_proxy") and (login := re.search(r"//[^/:]*:(.+)@", value)):
            secrets[login[1]] = name
    words, at = _located(settings.program, private, env.get("PATH", os.defpath))
    # Its code may be kept in the workspace. A file there that is only an argument stays private.
    arguments = (Path(word) for word in words[at + 1 :] if word.startswith("/"))
    return Launch(
        tuple(words),
        env,
        secrets=dict(sorted(secrets.items(), key=lambda item: -len(item[0]))),
        code=Path(words[at]),
        private=(*private, *(path for path in arguments if _within(path, private))),
    )


def _located(
    command: Sequence[str], private: Sequence[Path], search_path: str
) -> tuple[list[str], int]:
    """The command with full paths, and which of its words is the code that runs."""
    workspace = private[0] if private else Path.cwd()
    program = _program(command[0], workspace, search_path)
    words, at = [str(program), *command[1:]], 0
    if INTERPRETER.fullmatch(program.name):
        if _within(program.parent, private) and not _within(program.parent, [Path(sys.prefix)]):
            raise _unreachable(program)
        at = next((at for at, word in enumerate(words) if at and word not in PLAIN_FLAGS), 0)
        if at and SCRIPT.fullmatch(words[at]):
            words[at] = str(_script(workspace / words[at]))
    if _within(Path(words[at]), private[1:]) and words[at].startswith("/"):
        raise _unreachable(Path(words[at]))
    return words, at if words[at].startswith("/") else 0


def _program(word: str, workspace: Path, search_path: str) -> Path:
    if found := shutil.which(workspace / word if "/" in word else word, path=search_path):
        return Path(found).absolute()  # not resolved: a virtual environment's Python is a link
    if not (workspace / word).is_file():
        fix = "install it, or give its full path"
    elif "/" in word:
        fix = "it is not executable, so run chmod +x on it"
    else:
        fix = f"write ./{word} for the file in the workspace"
    raise UsageError(f"cannot start the [proposer] command {word!r}: {fix}")


def _script(path: Path) -> Path:
    if not path.is_file():
        raise UsageError(f"the [proposer] command's script {path} does not exist; mend its path")
    return path.absolute()


def _within(path: Path, folders: Sequence[Path]) -> bool:
    return any(Path(os.path.realpath(path)).is_relative_to(other.resolve()) for other in folders)


def _unreachable(path: Path) -> UsageError:
    return UsageError(
        f"the [proposer] command needs {path}, but of the workspace it may read only its own "
        "script; install that elsewhere"
    )
