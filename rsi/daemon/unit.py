"""`rsi service install`: the systemd unit of one workspace."""

import hashlib
import os
import pwd
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rsi.errors import UsageError
from rsi.settings.file import read_settings
from rsi.store.files import replacing
from rsi.store.workspace import Workspace
from rsi.templating import environment

SYSTEM_FOLDER = Path("/etc/systemd/system")


@dataclass(frozen=True)
class Unit:
    name: str
    system: bool
    root: Path
    python: Path
    owner: str
    search_path: str
    metrics_folder: Path
    credentials: Mapping[str, Path] = field(default_factory=dict)

    @property
    def keys_file(self) -> Path:
        """Out of git, and out of reach of solvers and of a `command` proposer."""
        if self.system:
            return Path(f"/etc/rsi/{self.name}.env")
        return Workspace(self.root).vault / "keys.env"

    @property
    def writable(self) -> list[Path]:
        elsewhere = not self.metrics_folder.is_relative_to(self.root)
        return [self.root, self.metrics_folder] if elsewhere else [self.root]

    @property
    def home(self) -> Path:
        """Where systemd looks for it."""
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return SYSTEM_FOLDER if self.system else config / "systemd/user"

    def text(self) -> str:
        templates = environment("rsi.daemon", "", keep_trailing_newline=True)
        templates.filters |= {"literal": _literal, "word": _word}
        templates.tests["temporary"] = _is_temporary
        return templates.get_template("unit.service.j2").render(unit=self)


def unit_for(workspace: Workspace, *, system: bool, credentials: Sequence[str]) -> Unit:
    root, settings = workspace.root, read_settings(workspace.settings)
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", root.name).strip("-")[:40] or "workspace"
    folders = [folder for folder in os.get_exec_path() if folder.startswith("/")]
    return Unit(
        # Two workspaces may share a name.
        name=f"rsi-{stem}-{hashlib.sha256(bytes(root)).hexdigest()[:6]}",
        system=system,
        root=root,
        python=Path(sys.executable),
        owner=_owner(root),
        search_path=":".join(dict.fromkeys(folders)),
        metrics_folder=settings.notify.metrics_path(root).parent.resolve(),
        credentials=dict(map(_credential, credentials)),
    )


def install(unit: Unit, folder: Path) -> Path:
    path, text = folder.absolute() / f"{unit.name}.service", unit.text()
    try:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
            draft.chmod(0o644)
    except PermissionError as error:
        raise UsageError(f"cannot write {path}; use sudo, or name another --dir") from error
    return path


def instructions(unit: Unit, path: Path) -> Iterator[str]:
    sudo, scope = ("sudo ", "") if unit.system else ("", " --user")
    yield f"Wrote {path}"
    yield f"Put any keys in {unit.keys_file} (mode 600), as NAME=value lines."
    if unit.system and unit.owner == "root":
        yield "It runs as root, who owns the workspace; better, chown it and install again."
    yield "To start it, now and at every boot:"
    if path.parent != unit.home:
        target = shlex.quote(str(unit.home / path.name))
        yield f"    {sudo}install -D -m 644 {shlex.quote(str(path))} {target}"
    yield f"    {sudo}systemctl{scope} daemon-reload"
    yield f"    {sudo}systemctl{scope} enable --now {unit.name}"
    if not unit.system:
        yield "    loginctl enable-linger"
    yield "To follow it:"
    yield f"    {sudo}journalctl{scope} -f -u {unit.name}"


def _owner(root: Path) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(root.stat().st_uid).pw_name
    return str(root.stat().st_uid)


def _credential(option: str) -> tuple[str, Path]:
    name, _, file = option.partition("=")
    # The option is not quoted back: it may be the key itself.
    if not (name.isascii() and name.isidentifier() and file):
        raise UsageError("write --credential as VARIABLE=FILE, such as OPENAI_API_KEY=/etc/rsi/key")
    path = Path(file).expanduser().absolute()
    with suppress(PermissionError):  # systemd reads it with rights that we may lack
        if not path.is_file():
            raise UsageError(f"--credential {name}= names no file; put the key in one, and name it")
    return name, path


def _is_temporary(path: Path) -> bool:
    """Whether a private /tmp would hide it."""
    return path.is_relative_to("/tmp") or path.is_relative_to("/var/tmp")


def _literal(value: object) -> str:
    text = str(value)
    if not text.isprintable() or re.search(r"""["'\\]|\s$""", text):
        raise UsageError(
            f"a unit cannot name {text!r}; rename it without quotes, backslashes, "
            "control characters or a last space"
        )
    return text.replace("%", "%%")


def _word(value: object) -> str:
    text = _literal(value)
    return f'"{text}"' if " " in text else text
