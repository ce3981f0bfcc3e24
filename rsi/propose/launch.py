"""What a `command` proposer is started with: its program, and a small environment."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rsi.errors import UsageError
from rsi.settings.proposer import ProposerSettings

INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|TZ|LANG|LANGUAGE|LC_\w+|(?i:(https?|all|no)_proxy)"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
)
INTERPRETER = re.compile(r"(python|pypy)[\d.]*|(ba|da|z)?sh|node|ruby|perl")
SHORTEST_SECRET = 4  # a value such as "1" is a switch, and masking it would garble all output


@dataclass(frozen=True)
class Launch:
    words: tuple[str, ...]
    env: Mapping[str, str]
    secrets: Mapping[str, str]  # each value, longest first, and its variable's name
    script: int | None  # which word, if any, is a script inside the workspace

    def staged(self, folder: Path) -> list[str]:
        """The command, with a script from the workspace replaced by a copy in `folder`."""
        words = list(self.words)
        if self.script is not None:
            words[self.script] = str(shutil.copy(words[self.script], folder))
        return words

    def masked(self, text: str) -> str:
        for value, name in self.secrets.items():
            text = text.replace(value, f"[{name}]")
        return text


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
    words, script = _located(settings.command or (), private, env.get("PATH", os.defpath))
    return Launch(words, env, dict(sorted(secrets.items(), key=lambda s: -len(s[0]))), script)


def _located(
    command: Sequence[str], private: Sequence[Path], search_path: str
) -> tuple[tuple[str, ...], int | None]:
    workspace = private[0] if private else Path.cwd()
    words = list(command)
    program = Path(_program(words[0], workspace, search_path))
    words[0] = str(program)
    at = 0
    if INTERPRETER.fullmatch(program.name):
        if _within(program.parent, private):
            raise _unreachable(program)
        at = next((at for at, word in enumerate(words) if at and word not in ("-u", "-B", "-I")), 0)
    script = workspace / words[at]
    if not (os.path.isfile(script) and _within(script, private)):  # noqa: PTH113 (never raises)
        if at and re.fullmatch(r"[\w./-]+\.(py|sh|js|rb|pl)", words[at]):
            words[at] = _script_elsewhere(script)
        return tuple(words), None
    # One plain file is copied out, never anything from .rsi, .git or a virtual environment.
    inside = script.resolve().is_relative_to(workspace.resolve()) and not _within(
        script, private[1:]
    )
    if not inside or any(
        p[0] == "." for p in script.resolve().relative_to(workspace.resolve()).parts
    ):
        raise _unreachable(script)
    words[at] = str(script.resolve())
    return tuple(words), at


def _program(word: str, workspace: Path, search_path: str) -> str:
    if found := shutil.which(workspace / word if "/" in word else word, path=search_path):
        return os.path.abspath(found)  # noqa: PTH100 (a venv's python must stay a link)
    if not (workspace / word).is_file():
        fix = "install it, or give its full path"
    elif "/" in word:
        fix = "it is not executable, so run chmod +x on it"
    else:
        fix = f"write ./{word} for the file in the workspace"
    raise UsageError(f"cannot start the [proposer] command {word!r}: {fix}")


def _script_elsewhere(script: Path) -> str:
    if not script.is_file():
        raise UsageError(f"the [proposer] command's script {script} does not exist; mend its path")
    return str(script.resolve())


def _within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.resolve().is_relative_to(folder.resolve()) for folder in folders)


def _unreachable(path: Path) -> UsageError:
    return UsageError(
        f"the [proposer] command needs {path}, but it may not read the workspace or rsi's own "
        "files; install it outside them"
    )
