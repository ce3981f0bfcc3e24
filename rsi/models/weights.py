"""From the name of a model to a GGUF file on this machine."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fcntl import LOCK_EX, LOCK_NB, flock
from functools import partial
from pathlib import Path

from rsi.errors import UsageError
from rsi.models.chat import ProviderError
from rsi.models.progress import Show

FORMAT = 1  # raise it when conversion changes what it writes
REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:[:/](.+))?")


def find_weights(model: str, show: Show) -> Path:
    path = Path(os.path.expanduser(model))  # noqa: PTH111 (Path's raises on an unknown user)
    try:
        if path.is_file():
            return _checked(path)
        if path.is_dir():
            return _from_folder(path.resolve(), show)
        if (named := REPOSITORY.fullmatch(model)) and not named[1].endswith(".gguf"):
            return _from_repository(named[1], named[2], show)
    except OSError as error:
        raise ProviderError(
            f"cannot prepare {model} ({error}); free some disk space, or mend the permissions"
        ) from None
    raise UsageError(
        f"there is no model at {model!r}; set model to a GGUF file, a folder of safetensors, "
        "or a Hugging Face repository (owner/name)"
    )


def _checked(file: Path) -> Path:
    with file.open("rb") as stream:
        if stream.read(4) != b"GGUF":
            raise UsageError(f"{file} is not a GGUF file; set model to one, or to a model's folder")
    return file


def _from_folder(folder: Path, show: Show) -> Path:
    files = [(file.name, file.stat()) for file in sorted(folder.iterdir()) if file.is_file()]
    stamps = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in files]
    target = _cache_entry(folder.name, [str(folder), stamps])
    with _first_use(target, show) as draft:
        if draft:
            _convert(str(folder), folder, draft, show)
    return target


def _from_repository(repository: str, wanted: str | None, show: Show) -> Path:
    target = _cache_entry(repository, [repository, wanted])
    with _first_use(target, show) as draft:
        if draft:
            from rsi.models.hub import download

            fetched = download(repository, wanted, partial(show, "downloading"))
            if fetched.is_dir():
                _convert(repository, fetched, draft, show)
            else:
                draft.symlink_to(_checked(fetched).absolute())
    return target.readlink() if target.is_symlink() else target  # shards are found by name


def _convert(model: str, folder: Path, draft: Path, show: Show) -> None:
    from rsi.models.convert import convert, converting

    with converting(model):
        convert(folder, draft, partial(show, "converting"))
    with draft.open("rb") as written:
        os.fsync(written)


def _cache_entry(name: str, identity: object) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    digest = hashlib.sha256(json.dumps([FORMAT, identity]).encode()).hexdigest()
    return cache / "rsi" / "models" / f"{name.replace('/', '--')}-{digest[:12]}.gguf"


@contextmanager
def _first_use(target: Path, show: Show) -> Iterator[Path | None]:
    """A draft to write, which then becomes the target; or None if the target is already there."""
    if target.exists():
        yield None
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_suffix(".draft")
    with target.with_suffix(".lock").open("w") as lock:
        try:
            flock(lock, LOCK_EX | LOCK_NB)
        except BlockingIOError:
            show("waiting for another process to prepare", 0, 0)
            flock(lock, LOCK_EX)
        if target.exists():
            yield None
            return
        draft.unlink(missing_ok=True)  # from a process that was killed
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
