import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from rsi import tasks
from rsi.errors import Stopped, UsageError
from rsi.runs.agent import run_agent
from tests.runs.helpers import eventually, nap, napping


@pytest.fixture
def agent(tmp_path):
    for name in ("copy", "workspace"):
        (tmp_path / name).mkdir()
    (tmp_path / "workspace/tasks.py").write_text("secret")
    (tmp_path / "login").write_text("token")

    def run(*command, stdin="", timeout_s=30, stop=None):
        return run_agent(
            command,
            tmp_path / "copy",
            stdin,
            env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
            private=[tmp_path / "workspace"],
            timeout_s=timeout_s,
            stop=stop or Event(),
        )

    return run


def test_an_agent_reads_its_brief_and_home_and_edits_its_folder(agent, tmp_path):
    script = """set -e
        cat - ~/login > "$(mktemp)"; cp -p "$TMPDIR"/* notes; chmod +x notes
        git init -q; git add .; git -c user.name=a -c user.email=a@b.c commit -qm notes
        echo out; echo err >&2; exit 7"""
    done = agent("sh", "-c", script, stdin="brief ")
    assert (done.status, done.timed_out, done.output) == (7, False, "out\nerr\n")
    assert (tmp_path / "copy/notes").read_text() == "brief token"
    assert os.access(tmp_path / "copy/notes", os.X_OK)


@pytest.mark.parametrize(
    "attempt",
    [
        "cat ~/workspace/tasks.py",
        "ls ~/workspace",
        "cat $0",
        "cat /proc/$PPID/environ",
        "cat /proc/$PPID/cmdline",
        "echo >> ~/login",
        "touch ~/new",
        "chmod 777 ~/login",
        "kill -0 $PPID",
    ],
)
def test_an_agent_is_denied(agent, attempt):
    done = agent("sh", "-c", attempt, tasks.__file__)
    assert done.status
    assert "denied" in done.output or "not permitted" in done.output


def test_an_agent_keeps_its_network_but_not_unix_sockets(agent):
    script = """if True:
        import socket, sys
        socket.create_connection(("127.0.0.1", sys.argv[1])).send(b"hi")
        socket.socket(socket.AF_UNIX)
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = agent(sys.executable, "-c", script, str(server.getsockname()[1]))
        assert "PermissionError" in done.output
        server.settimeout(5)
        with server.accept()[0] as connection:
            assert connection.recv(2) == b"hi"


def test_its_script_may_be_kept_in_the_workspace(agent, tmp_path):
    (script := Path(tmp_path, "workspace/agent.sh")).write_text("echo ran")
    assert agent("sh", str(script)).output == "ran\n"


def test_only_the_end_of_its_output_is_kept(agent):
    done = agent("sh", "-c", "head -c 30000000 /dev/zero; echo end", stdin="unread" * 100_000)
    assert done.output.endswith("end\n")
    assert len(done.output) < 100_000


def test_a_time_out_kills_all_that_it_started(agent):
    seconds = nap()
    done = agent("sh", "-c", f"setsid sleep {seconds} & sleep {seconds}", timeout_s=0.3)
    assert done.timed_out
    assert not napping(seconds)


def test_so_does_a_stop(agent):
    seconds, stop = nap(), Event()
    with ThreadPoolExecutor() as threads:
        run = threads.submit(agent, "sh", "-c", f"setsid sleep {seconds} & wait", stop=stop)
        eventually(lambda: napping(seconds))
        stop.set()
        with pytest.raises(Stopped):
            run.result()
    assert not napping(seconds)


@pytest.mark.parametrize("program", ["no-such-agent", "/no/such/agent"])
def test_a_missing_agent_is_a_usage_error(agent, program):
    with pytest.raises(UsageError, match=r"\[proposer\] command"):
        agent(program)
