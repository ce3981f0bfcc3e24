"""Which paths solvers and agents are granted."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rsi.runs.folders import temp_root
from rsi.runs.landlock import DEVICE, LIST, READ, Grant

PACKAGE = Path(__file__).resolve().parents[1]

_DEVICES = [Grant(f"/dev/{name}", DEVICE) for name in ("null", "zero", "full", "random", "urandom")]
_HARDWARE = """/proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version
    /proc/filesystems /proc/sys/vm /sys/devices/system /sys/fs/cgroup /sys/kernel/mm"""
# Not the whole of /etc: root owns the secrets there, even without its capabilities.
_SYSTEM = """/usr /bin /sbin /lib* /opt /nix/store /etc/ld.so.* /etc/ld-musl* /etc/alternatives
    /etc/localtime /etc/timezone /etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts
    /etc/mime.types /etc/os-release /etc/gitconfig /etc/ssl/certs /etc/ssl/openssl.cnf
    /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/openssl.cnf /etc/crypto-policies /etc/fonts
    /etc/python3* /etc/perl /etc/java* /etc/R"""


def solver_grants(
    named: Iterable[Path], private: Sequence[Path], rsi_copies: Iterable[Path]
) -> list[Grant]:
    """The system and the named paths, less whatever is private beneath them."""
    shut = _real([*private, temp_root(), Path("/proc")])
    graders = _real([PACKAGE, *rsi_copies])
    return [
        *_DEVICES,
        *_carve(_matching(f"{_SYSTEM} {_HARDWARE}"), shut + _homes(), graders),
        *_carve(grantable(named, private), shut, graders),
    ]


def agent_grants(named: Iterable[Path], private: Sequence[Path]) -> list[Grant]:
    """Everything but what is private, other processes, devices, and other runs' folders."""
    shut = _real([*private, temp_root(), Path("/proc"), Path("/dev")])
    paths = [Path("/"), *_matching(_HARDWARE), *grantable(named, private)]
    return [*_DEVICES, *_carve(paths, shut, [PACKAGE / "tasks"])]


def grantable(paths: Iterable[Path], private: Sequence[Path]) -> list[Path]:
    """A path in the workspace may be named, as its data or its virtual environment is.

    The workspace itself may not, nor anything in a private folder within it.
    """
    shut = set(_real(private))
    return [
        path
        for path in _real(paths)
        if path not in shut and len(shut.intersection(path.parents)) < 2
    ]


def _carve(paths: Iterable[Path], shut: Sequence[Path], graders: Sequence[Path]) -> Iterator[Grant]:
    """Landlock cannot take a right away, so grant the siblings on the way to each hole."""
    for path in paths:
        if path in shut or any(path.is_relative_to(folder) for folder in graders):
            continue
        above_shut = any(hole.is_relative_to(path) for hole in shut)
        if not above_shut and not any(hole.is_relative_to(path) for hole in graders):
            yield Grant(str(path), READ)
            continue
        if not above_shut:
            # Imports must list site-packages. That shows the names of rsi's files, no more.
            yield Grant(str(path), LIST)
        yield from _carve(_children(path), shut, graders)


def _children(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [Path(entry.path) for entry in entries if not entry.is_symlink()]
    except OSError:
        return []


def _homes() -> list[Path]:
    """Service accounts give / or a system folder as their home."""
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111
    return [home] if len(home.parts) > 2 and home.name not in ("bin", "sbin") else []


def _matching(patterns: str) -> list[Path]:
    return _real(Path(path) for pattern in patterns.split() for path in glob.glob(pattern))  # noqa: PTH207


def _real(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(Path(os.path.realpath(path)) for path in paths))
