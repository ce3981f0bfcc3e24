"""The build step: confined like a run, and made once for each tree."""

import contextlib
import os
import stat
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from rsi.runs.confinement import solver_confinement
from rsi.runs.execution import Ending, Execution
from rsi.runs.explain import explain_build, failed_build
from rsi.runs.export import Export
from rsi.runs.fault import check_ending
from rsi.runs.folders import worker_folder
from rsi.runs.limits import Meter
from rsi.runs.program import Program
from rsi.runs.worker import Worker
from rsi.settings.solver import SolverSettings
from rsi.trees.tree import LITTER, MAX_BYTES, MAX_FILES, BadTree, File, Tree

KEPT_BUILDS = 256
KEPT_BYTES = 512 * 2**20

Built = Tree | Execution
"""The solver's files with all that the build made, or else the failure of each of its runs."""


class Builds:
    """The latest builds by tree hash. Threads that want the same tree share one build."""

    def __init__(self, make: Callable[[Tree], Built]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._cores = threading.Semaphore(len(os.sched_getaffinity(0)))
        self._builds: OrderedDict[str, Future[Built]] = OrderedDict()
        self._sizes: dict[str, int] = {}

    def of(self, tree: Tree) -> Built:
        fresh: Future[Built] = Future()
        with self._lock:
            build = self._builds.setdefault(tree.id, fresh)
            self._builds.move_to_end(tree.id)
        if build is fresh:
            try:
                with self._cores:
                    build.set_result(self._make(tree))
            except BaseException as error:
                with self._lock:
                    del self._builds[tree.id]
                build.set_exception(error)
            else:
                self._keep(tree, build.result())
        return build.result()

    def _keep(self, tree: Tree, built: Built) -> None:
        files = built.values() if isinstance(built, Tree) else ()
        with self._lock:
            self._sizes[tree.id] = sum(len(file.data) for file in files)
            while len(self._sizes) > KEPT_BUILDS or sum(self._sizes.values()) > KEPT_BYTES:
                stalest = next(name for name in self._builds if name in self._sizes)
                del self._builds[stalest], self._sizes[stalest]


def build_limits(settings: SolverSettings) -> SolverSettings:
    """A compiler needs room however tightly the solver is held."""
    roomy = {
        name: max(getattr(settings, name), SolverSettings.model_fields[name].default)
        for name in ("memory_mb", "processes", "output_mb", "scratch_mb")
    }
    start = {"entry": None, "command": settings.build, "timeout_s": settings.build_timeout_s}
    return settings.model_copy(update=roomy | start)


def build(
    tree: Tree, limits: SolverSettings, program: Program, abi: int, stop: threading.Event
) -> tuple[Ending, Built]:
    """Unlike a run, it works on real copies of the files, and may write beside any of them."""
    with worker_folder() as folder:
        export = Export(folder)
        work = export.scratch / "solver"
        work.mkdir()
        tree.write(work)
        confined = solver_confinement(limits, program, abi, folder, [work, export.scratch])
        worker = Worker(program.python, folder, confined, stop, preload=False)
        with contextlib.closing(worker):
            meter = Meter(limits, export)
            ending = worker.run({"command": program.command}, b"", "ll", meter)
            ending.limit = ending.limit or meter.afterwards(ending)
            check_ending(ending, folder)
            try:
                return ending, explain_build(ending, limits) or _gather(work, tree)
            except BadTree as error:
                return ending, failed_build(str(error))


def _gather(work: Path, source: Tree) -> Tree:
    """A link is copied if it leads to a file of the build, as a shared library's does."""
    files: dict[str, File] = {}
    size = 0
    for folder, inner, names in os.walk(work):
        inner[:] = set(inner) - LITTER
        for path in (Path(folder, name) for name in set(names) - LITTER):
            real = Path(os.path.realpath(path))
            if not (real.is_relative_to(work) and os.access(real, os.R_OK) and real.is_file()):
                continue
            status, name = real.stat(), path.relative_to(work).as_posix()
            size += status.st_size
            if size > MAX_BYTES or len(files) == MAX_FILES:
                raise BadTree(
                    f"it left over {MAX_FILES:,} files or {MAX_BYTES >> 20} MB; "
                    "have it put what runs do not need in $TMPDIR"
                )
            file = File(real.read_bytes(), bool(status.st_mode & stat.S_IXUSR))
            files[name] = source[name] if source.get(name) == file else file
    return Tree(files)
