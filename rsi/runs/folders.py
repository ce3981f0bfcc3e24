"""Workers' temporary folders, none of which outlasts the next start."""

import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rsi.errors import RsiError
from rsi.runs.inside.remove import remove

INSIDE_PACKAGE = "rsi_inside"


def temp_root() -> Path:
    """One folder holds all of a user's runs, so that one hole hides them from each other."""
    root = Path(tempfile.gettempdir()).resolve() / f"rsi-{os.geteuid()}"
    root.mkdir(mode=0o700, exist_ok=True)
    status = root.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o22:
        raise RsiError(f"{root} is not yours alone; remove it, or point TMPDIR at another folder")
    return root


@contextlib.contextmanager
def worker_folder() -> Iterator[Path]:
    """A folder with `lib`, the code that runs inside, and an empty `tree` and `scratch`."""
    with contextlib.ExitStack() as stack:
        root = temp_root()
        with _locked(root, fcntl.LOCK_EX):
            _sweep(root)
            folder = Path(tempfile.mkdtemp(dir=root))
            stack.enter_context(_locked(folder, fcntl.LOCK_EX))
        stack.callback(remove, str(folder))
        for name in ("tree", "scratch", f"lib/{INSIDE_PACKAGE}"):
            (folder / name).mkdir(parents=True)
        for source in Path(__file__).with_name("inside").glob("*.py"):
            package = "" if source.stem == "sitecustomize" else INSIDE_PACKAGE
            shutil.copyfile(source, folder / "lib" / package / source.name)
        yield folder


def _sweep(root: Path) -> None:
    """Remove what was left when a loop and its workers died together."""
    for folder in root.iterdir():
        with contextlib.suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            remove(str(folder))


@contextlib.contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(fd, how)
        yield
    finally:
        os.close(fd)
