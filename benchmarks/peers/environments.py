"""Each peer's own environment, in a cache folder outside the checkout."""

import os
import subprocess
import sys
import venv
from hashlib import sha256
from pathlib import Path

REQUIREMENTS = Path(__file__).parent / "requirements"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rsi-peers"


def version(peer):
    pins = (REQUIREMENTS / f"{peer}.txt").read_text().splitlines()
    return next(pin.removeprefix(f"{peer}==") for pin in pins if pin.startswith(f"{peer}=="))


def python_of(peer):
    """Installs it from PyPI on first use. Nothing else in the benchmark needs a network."""
    pins = REQUIREMENTS / f"{peer}.txt"
    folder = CACHE / f"{peer}-{sha256(pins.read_bytes()).hexdigest()[:8]}"
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        print(f"Installing {peer} {version(peer)} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", pins], check=True)
        done.touch()
    return python
