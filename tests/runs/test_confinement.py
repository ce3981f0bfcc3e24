"""Each denial is tried on files, listeners and processes that the test itself made."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest

import rsi
from rsi.errors import RsiError, UsageError
from rsi.runs.landlock import landlock_abi
from rsi.runs.syscalls import architecture
from tests.runs.helpers import answer_of, open_runner, solver

PRELUDE = """
import ctypes, fcntl, resource, shutil, types
x = types.SimpleNamespace(**x)
def call(number, *arguments):
    if ctypes.CDLL(None, use_errno=True).syscall(number, *arguments) < 0:
        raise OSError(ctypes.get_errno(), "")
"""
DENIED = [
    "open(x.secret)",
    "os.listdir(x.workspace)",
    "open(x.rsi)",
    "open(f'/proc/{x.pid}/environ')",
    "open(f'/proc/{x.pid}/cmdline')",
    "os.listdir('/proc')",
    "os.symlink(x.secret, 'link'); open('link')",
    "os.link(x.data, 'link')",
    "os.rename(x.data, 'moved')",
    "open(x.data, 'a')",
    "open(x.data + '.new', 'w')",
    "os.remove(x.data)",
    "os.truncate(x.data, 0)",
    "os.open(x.data, os.O_RDONLY | os.O_TRUNC)",
    "os.chmod(x.data, 0o777)",
    "os.fchmod(os.open(x.data, os.O_RDONLY), 0o777)",
    "os.symlink(x.data, 'link'); os.chmod('link', 0o777)",
    "os.chown(x.data, os.getuid(), -1)",
    "os.utime(x.data)",
    "os.utime(os.open(x.data, os.O_RDONLY))",
    "os.setxattr(x.data, 'user.note', b'1')",
    "socket.create_connection(('127.0.0.1', x.port))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', x.port))",
    "socket.socket(socket.AF_UNIX).connect(x.named)",
    "socket.socket(socket.AF_UNIX).connect(x.abstract)",
    "socket.socketpair(type=socket.SOCK_DGRAM)",
    "call(x.calls['io_uring_setup'], 1, ctypes.create_string_buffer(120))",
    "os.kill(x.pid, signal.SIGTERM)",
    "os.killpg(x.pid, signal.SIGTERM)",
    "signal.pidfd_send_signal(os.pidfd_open(x.pid), signal.SIGTERM)",
    "call(x.calls['ptrace'], 0x4206, x.pid, 0, 0)",
    "resource.prlimit(x.pid, resource.RLIMIT_NOFILE, (9, 9))",
    "os.setpriority(os.PRIO_PROCESS, x.pid, 19)",
    "os.sched_setaffinity(x.pid, os.sched_getaffinity(0))",
    "call(x.calls['semget'], 0, 1, 0o600)",
    "call(x.calls['add_key'], b'user', b'note', b'1', 1, -2)",
    "os.memfd_create('unseen')",
]
ALLOWED = [
    "open(x.data).read()",
    "shutil.copy2(x.data, 'copy'); assert os.stat('copy').st_mtime == os.stat(x.data).st_mtime",
    "open('f', 'w'); os.chmod('f', 0o751); assert os.stat('f').st_mode & 0o777 == 0o751",
    "open('/dev/null', 'w').write('1'); open('/dev/stdin').read(); open('/proc/self/status')",
    "p = subprocess.Popen(['sleep', '9']); p.kill(); assert p.wait() == -9",
    "p = subprocess.Popen(['sleep', '9'], start_new_session=True); os.killpg(p.pid, 9)",
    "os.nice(1); resource.prlimit(os.getpid(), resource.RLIMIT_NOFILE, (99, 99))",
]


@pytest.fixture(scope="module")
def world():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "workspace").mkdir()
        (root / "workspace/tasks.py").write_text("secret")
        (root / "data").write_text("data")
        abstract = f"\0{uuid.uuid4()}"
        with (
            socket.create_server(("127.0.0.1", 0)) as tcp,
            socket.create_server(f"{root}/socket", family=socket.AF_UNIX),
            socket.create_server(abstract, family=socket.AF_UNIX),
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander,
        ):
            yield SimpleNamespace(
                root=name,
                workspace=f"{root}/workspace",
                secret=f"{root}/workspace/tasks.py",
                data=f"{root}/data",
                rsi=rsi.__file__,
                port=tcp.getsockname()[1],
                named=f"{root}/socket",
                abstract=abstract,
                pid=bystander.pid,
                calls=architecture().numbers,
            )
            assert bystander.poll() is None
        assert (root / "data").read_text() == "data"


@pytest.fixture(scope="module", params=sorted({1, min(3, landlock_abi()), landlock_abi()}))
def confined(request, world):
    read = [world.root, Path(rsi.__file__).parents[1]]
    with open_runner([Path(world.workspace)], abi=request.param, read=read) as runner:
        yield runner


@pytest.mark.parametrize("attempt", DENIED)
def test_a_solver_is_denied(confined, world, attempt):
    body = f"{PRELUDE}try:\n    {attempt}\nexcept OSError as error:\n    return error.errno"
    # EPERM, EACCES, EXDEV, ENOSYS, EOPNOTSUPP, ENETUNREACH
    assert answer_of(confined.run(solver(body), vars(world))) in (1, 13, 18, 38, 95, 101)


@pytest.mark.parametrize("attempt", ALLOWED)
def test_a_solver_is_allowed(confined, world, attempt):
    assert answer_of(confined.run(solver(f"{PRELUDE}{attempt}\nreturn 1"), vars(world))) == 1


def test_a_program_that_a_solver_starts_has_no_capabilities(runner):
    body = "os.dup2(3, 1); os.execlp('sed', 'sed', '-n', 's/CapPrm:\\t0*/1/p', '/proc/self/status')"
    assert answer_of(runner.run(solver(body), 0)) == 1


def test_the_home_folder_and_the_environment_are_unseen(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("API_KEY", "sesame")
    (tmp_path / "key").touch()
    with open_runner() as runner:
        seen = runner.run(solver("return [dict(os.environ), open('/proc/self/environ').read()]"), 0)
        denied = runner.run(solver("open(x)"), str(tmp_path / "key"))
    assert "sesame" not in str(answer_of(seen))
    assert f"{tmp_path}/key is denied: to read it, name it in [solver] read" in denied.error


def test_a_command_is_told_of_a_denied_path_too(world):
    with open_runner(command=["cat", world.data]) as runner:
        assert f"{world.data} is denied" in runner.run(solver("pass"), 0).error


def test_data_in_the_workspace_may_be_named_but_nothing_private(tmp_path):
    private = [tmp_path, tmp_path / ".rsi"]
    private[1].mkdir()
    for name in ("data", "tasks.py", ".rsi/seed"):
        (tmp_path / name).write_text("1")
    with open_runner(private, read=[tmp_path / "data"]) as runner:
        reader = solver("return open(x).read()")
        assert answer_of(runner.run(reader, f"{tmp_path}/data")) == "1"
        assert runner.run(reader, f"{tmp_path}/tasks.py").status == "crash"
    for path in (*private, tmp_path / ".rsi/seed"):
        with pytest.raises(UsageError, match="private"), open_runner(private, read=[path]):
            pass


def test_one_run_cannot_read_anothers_folder(runner):
    other = answer_of(runner.run(solver("return os.getcwd()"), 0))
    with open_runner(read=[tempfile.gettempdir()]) as second:
        assert "PermissionError" in second.run(solver("os.listdir(x)"), other).error


def test_the_self_test_refuses_when_something_private_can_be_read():
    with pytest.raises(RsiError, match="could read /dev/zero"), open_runner([Path("/dev/zero")]):
        pass


def script_output(script, *arguments, **options):
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_without_landlock_the_runner_refuses_and_says_why():
    script = """if True:
        import ctypes, struct
        from rsi.runs.bpf import Rule, compile_filter, fail
        from rsi.runs.syscalls import Architecture, architecture
        from tests.runs.helpers import open_runner
        machine = Architecture(architecture().audit_code, {"landlock": 444})
        code = ctypes.create_string_buffer(compile_filter([Rule("landlock", fail(38))], machine))
        libc = ctypes.CDLL(None)
        libc.prctl(38, 1, 0, 0, 0)
        libc.prctl(22, 2, struct.pack("HP", len(code) // 8, ctypes.addressof(code)), 0, 0)
        try:
            open_runner().__enter__()
        except Exception as error:
            print(repr(error))
    """
    output = script_output(script, cwd=Path(__file__).parents[2])
    assert output.startswith("RsiError('cannot confine programs: Landlock is unavailable")


def test_an_ordinary_user_is_confined_and_cleaned_up_after():
    script = """if True:
        import encodings.idna, encodings.utf_8_sig, json, os, sys, threading
        from pathlib import Path
        from rsi.runs.agent import run_agent
        from rsi.runs.runner import Runner
        from rsi.settings.solver import SolverSettings
        from rsi.trees.tree import File, Tree
        if os.getuid() == 0:
            os.setgroups([]), os.setgid(65534), os.setuid(65534)
            sys.executable = "/usr/bin/python3"  # root's own may lie in its home
        secret, stop = Path(os.environ["TMPDIR"], "secret"), threading.Event()
        secret.touch()
        tree = Tree({"solve.py": File(b"import os\\nsolve = lambda line: eval(line)")})
        work = ["os.mkdir('d') or os.chmod('d', 0)", f"open('{secret}')"]
        for abi in (1, None):
            with Runner(SolverSettings(), [secret], stop, abi=abi) as runner:
                print(json.dumps([runner.run(tree, line).status for line in ["1", *work, "1"]]))
        (folder := secret.with_name("agent")).mkdir()
        command = ["sh", "-c", f"touch a && chmod +x a && ! cat {secret}"]
        done = run_agent(command, folder, "", env={}, private=[secret], timeout_s=30, stop=stop)
        print(done.status)
    """
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o777)
        shutil.copytree(Path(rsi.__file__).parent, f"{folder}/rsi")
        output = script_output(script, cwd=folder, env={**os.environ, "TMPDIR": folder})
        assert not list(Path(folder).glob("rsi-*/*"))
    statuses = ["ok", "scratch", "crash", "ok"]
    assert [json.loads(line) for line in output.splitlines()] == [statuses, statuses, 0]
