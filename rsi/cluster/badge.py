"""What tells workers apart: their code, their speed and their packages."""

import hashlib
import os
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rsi.runs.access import PACKAGE

KIND_ENV = "RSI_WORKER_KIND"

_SHARED_PACKAGES = ("cluster", "gateway", "runs", "settings", "trees")
_PROCESSOR = re.compile(r"^(?:model name|CPU part)\s*: (.*)", re.MULTILINE)
_LIST_MODULES = """import os, sys
for folder in filter(os.path.isdir, sys.path):
    print(*(name.partition(".")[0] for name in os.listdir(folder)))"""


@dataclass(frozen=True)
class Badge:
    kind: str = ""  # workers of one kind spend the same CPU time on the same work
    modules: frozenset[str] = frozenset()  # those that the solver's Python can import


def own_badge(python: Path | None) -> Badge:
    processors = set(_PROCESSOR.findall(Path("/proc/cpuinfo").read_text()))
    kind = ", ".join([*sorted(processors), f"Python {platform.python_version()}"])
    listed = subprocess.check_output([python or sys.executable, "-I", "-c", _LIST_MODULES])
    return Badge(os.environ.get(KIND_ENV) or kind, frozenset(os.fsdecode(listed).split()))


@cache
def edition() -> str:
    """Of the code that confines and meters a run."""
    sources = sorted(path for name in _SHARED_PACKAGES for path in (PACKAGE / name).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
