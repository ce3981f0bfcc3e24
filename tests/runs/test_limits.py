import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from rsi.errors import RsiError, Stopped
from tests.runs.helpers import (
    answer_of,
    eventually,
    nap,
    napping,
    open_runner,
    parent_of,
    solver,
)

CHECKOUT = Path(__file__).parents[2]
ESCAPE = """
subprocess.Popen(["sleep", x])
subprocess.run(["sh", "-c", "sleep $0 &", x], start_new_session=True)
"""
BURN = "while time.process_time() < x: pass"


@pytest.fixture(scope="module")
def tight():
    with open_runner(memory_mb=100, processes=6, output_mb=1, scratch_mb=1) as runner:
        yield runner


@pytest.mark.parametrize(
    ("status", "body"),
    [
        ("memory", "b'x' * (110 << 20)"),
        ("memory", "b'x' * (8 << 30)"),
        ("memory", "os.fork(); os.fork(); held = b'x' * (30 << 20); time.sleep(99)"),
        ("memory", "import mmap; m = mmap.mmap(-1, 110 << 20); m[::4096] = bytes(110 << 8)"),
        ("processes", "os.fork(); os.fork(); os.fork(); time.sleep(99)"),
        ("processes", "for _ in range(8): os.system('setsid sleep 99 &')\ntime.sleep(99)"),
        ("output", "while True: print('x' * 9999)"),
        ("output", "return 'x' * (2 << 20)"),
        ("scratch", "open('big', 'wb').write(bytes(2 << 20))"),
        ("scratch", "for n in range(3): open(str(n), 'wb').write(bytes(1 << 19))"),
        ("scratch", "for n in range(300): open(str(n), 'w')"),
        (
            "scratch",
            "import tempfile; files = [tempfile.TemporaryFile() for _ in range(3)]\n"
            "for file in files: file.write(bytes(1 << 19))\ntime.sleep(99)",
        ),
    ],
)
def test_a_limit_binds_the_whole_tree_and_spares_the_next_run(tight, status, body):
    execution = tight.run(solver(body), 0)
    assert execution.status == status
    assert f"[solver] {status}" in execution.error
    assert answer_of(tight.run(solver("return 1"), 0)) == 1


def test_memory_that_forks_share_counts_once(tight):
    body = "held = b'x' * (30 << 20); os.fork(); os.fork(); time.sleep(0.1); return 1"
    assert answer_of(tight.run(solver(body), 0)) == 1


@pytest.mark.parametrize(
    "hang", ["while True: pass", "time.sleep(99)", "os.kill(os.getpid(), signal.SIGSTOP)"]
)
def test_a_time_out_kills_every_descendant(hang):
    seconds = nap()
    with open_runner(timeout_s=0.3) as runner:
        execution = runner.run(solver(f"print('so far')\n{ESCAPE}{hang}"), seconds)
        assert not napping(seconds)
    assert (execution.status, execution.log) == ("timeout", "so far\n")


def test_an_answer_ends_the_run_though_children_linger(runner):
    seconds = nap()
    assert answer_of(runner.run(solver(f"{ESCAPE}return 1"), seconds)) == 1
    assert not napping(seconds)


def test_time_lost_to_a_busy_core_is_given_back():
    core = str(min(os.sched_getaffinity(0)))
    spin = ["taskset", "-c", core, "sh", "-c", "while :; do :; done"]
    with open_runner(timeout_s=0.3) as runner:
        rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(3)]
        try:
            execution = runner.run(solver(f"os.sched_setaffinity(0, [{core}])\n{BURN}"), 0.15)
        finally:
            for rival in rivals:
                rival.kill()
                rival.wait()
    assert execution.status == "ok"


@pytest.mark.parametrize("setup", ["", "signal.signal(signal.SIGCHLD, signal.SIG_IGN)"])
def test_the_cpu_of_killed_and_unwaited_children_counts(runner, setup):
    body = f"""
        {setup}
        done, tell = os.pipe()
        if not (child := os.fork()):
            {BURN}
            os.write(tell, b"1")
            time.sleep(99)
        os.read(done, 1)
        time.sleep(0.3)
        os.kill(child, 9)
    """
    assert runner.run(solver(body), 0.1).cpu_s > 0.07


def test_cpu_is_metered_to_the_millisecond_and_sleep_is_free(runner):
    burner = solver(f"time.sleep(0.03)\n{BURN}")
    full, less = (min(runner.run(burner, s).cpu_s for _ in range(5)) for s in (0.020, 0.014))
    assert full >= 0.020
    assert full - less == pytest.approx(0.006, abs=0.003)


def test_a_stop_ends_the_run_in_flight():
    seconds, stop = nap(), Event()
    with open_runner(stop=stop) as runner, ThreadPoolExecutor() as threads:
        run = threads.submit(runner.run, solver(f"{ESCAPE}time.sleep(99)"), seconds)
        eventually(lambda: len(napping(seconds)) == 2)
        stop.set()
        with pytest.raises(Stopped):
            run.result()
        assert not napping(seconds)


def kill_worker_of(seconds):
    [sleeper] = eventually(lambda: napping(seconds))
    os.kill(parent_of(parent_of(sleeper)), signal.SIGKILL)
    eventually(lambda: sleeper not in napping(seconds))


def test_a_dead_worker_is_replaced_and_is_never_the_solvers_failure(tmp_path):
    seconds = nap()
    patient = solver(f"os.listdir({str(tmp_path)!r}) or subprocess.run(['sleep', x])\nreturn 1")
    with open_runner(read=[tmp_path]) as runner, ThreadPoolExecutor() as threads:
        run = threads.submit(runner.run, patient, seconds)
        for _ in range(3):
            kill_worker_of(seconds)
        with pytest.raises(RsiError, match="a worker died"):
            run.result()
        run = threads.submit(runner.run, patient, seconds)
        eventually(lambda: napping(seconds))
        (tmp_path / "go").touch()
        kill_worker_of(seconds)
        assert answer_of(run.result()) == 1


def test_a_tree_that_cannot_be_written_is_not_the_solvers_failure():
    script = """if True:
        import resource
        from tests.runs.helpers import open_runner, solver
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        with open_runner(command=["true"]) as runner:
            runner.run(solver("pass", {"data": "x" * 200_000}), 0)
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT, capture_output=True)
    assert b"RsiError: cannot run the solver: [Errno 27] File too large" in done.stderr


@pytest.mark.parametrize("kind", ["solver", "agent"])
def test_nothing_outlives_a_killed_loop(tmp_path, kind):
    seconds = nap()
    script = f"""if True:
        from pathlib import Path
        from threading import Event
        from rsi.runs.agent import run_agent
        from tests.runs.helpers import open_runner, tree
        command = ["sh", "-c", "setsid sleep {seconds} & sleep {seconds}"]
        if {kind == "agent"}:
            folder = Path({str(tmp_path)!r})
            run_agent(command, folder, "", env={{}}, private=[], timeout_s=99, stop=Event())
        open_runner(command=command).__enter__().run(tree({{}}), 0)
    """
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=CHECKOUT, env=env) as loop:
        try:
            eventually(lambda: len(napping(seconds)) == 2)
        finally:
            loop.kill()
    eventually(lambda: not napping(seconds) and not list(tmp_path.glob("rsi-*/*")))


def test_folders_left_by_a_power_cut_go_at_the_next_start(runner):
    own = Path(answer_of(runner.run(solver("return os.getcwd()"), 0)))
    stale = Path(tempfile.mkdtemp(dir=own.parents[1]))
    with open_runner(command=["true"]):
        assert own.exists()
        assert not stale.exists()
