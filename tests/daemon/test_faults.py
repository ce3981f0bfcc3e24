import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rsi.daemon.errand import run_apart
from rsi.errors import RsiError, Stopped
from rsi.loop.control import Control
from tests.daemon.running import miss_rounds
from tests.scripted_model import Fault
from tests.toy import BETTER, WORSE

KEY = "sk-test-0123456789abcdef"


def test_work_that_shows_no_progress_is_killed_and_work_that_does_is_not():
    control = Control()
    with pytest.raises(RsiError, match="no progress"):
        run_apart(lambda: time.sleep(600), control, patience_s=0.1)
    beats = []
    control.on_progress = lambda: beats.append(1)
    assert run_apart(lambda: control.idle() or "done", control, patience_s=60) == "done"
    assert beats == [1]


def test_work_that_ignores_a_stop_is_killed():
    with pytest.raises(Stopped):
        run_apart(lambda: time.sleep(600), Control(interrupted=True), 600, grace_s=0.1)


def test_task_code_that_ends_its_process_is_a_failure_and_no_score(toy, serve, start):
    toy.use(serve([WORSE]))
    toy.configure(schedule={"pause_after": 1})
    toy.edit("tasks.py", "    noise =", "    __import__('os')._exit(9)\n    noise =")
    miss_rounds(toy)
    start().says("paused itself: 1 failure in a row: the process at work ended with status 9")
    assert toy.count("runs") == 0


def test_a_full_disk_in_mid_round_is_no_score_and_the_round_goes_on_after(toy, serve, start):
    def fill_the_disk(_):
        if len(server.requests) == 1:
            daemon.process.children()[0].rlimit(resource.RLIMIT_FSIZE, (20_000, -1))
        return BETTER

    toy.use(server := serve(fill_the_disk))
    miss_rounds(toy)
    toy.rsi("pause")
    daemon = start()
    toy.rsi("resume")
    daemon.says("free disk space")
    daemon.until(lambda: toy.outcomes)
    assert (toy.outcomes, toy.count("runs", "status != 'ok'")) == (["kept"], 0)


def test_a_report_metrics_and_an_address_that_all_fail_stop_nothing(toy, serve, start, inbox):
    def break_the_report():
        sys.modules["rsi.report.page"] = None

    inbox.status = 500
    toy.use(serve([BETTER]))
    toy.configure(notify={"urls": [inbox.url], "metrics_file": "tasks.py/metrics.prom"})
    miss_rounds(toy)
    daemon = start(report=True, prepare=break_the_report)
    daemon.rests()
    for what in ("refresh the report", "write the metrics", "notify"):
        assert f"Could not {what}" in daemon.log.read_text()
    assert "with-a-token" not in daemon.log.read_text()
    assert toy.rsi("status", "--check").stdout == "healthy\n"


def test_git_clean_under_a_daemon_loses_nothing_after_a_restore(toy, serve, start):
    toy.use(serve([BETTER, WORSE]))
    toy.configure(schedule={"continuous": True, "rest_s": 3600, "retry_s": 3600})
    daemon = start()
    daemon.rests()
    seed, runs = toy.workspace.hidden_seed.read_text(), toy.count("runs")
    toy.git("clean", "-xfd")
    toy.configure(schedule={"rest_s": 3000})
    daemon.says("rsi restore")
    assert "rsi restore" in toy.rsi("status", "--check", status=1).stderr

    toy.rsi("restore")
    assert (toy.workspace.hidden_seed.read_text(), toy.count("runs")) == (seed, runs)
    (toy.root / "flags/NO_KEEP").touch()
    daemon.until(lambda: len(toy.outcomes) == 2)
    assert (toy.outcomes[0], toy.tags) == ("kept", ["v0", "v1"])


def test_a_key_from_a_credential_is_used_and_written_nowhere(toy, serve, start, inbox, tmp_path):
    (credentials := tmp_path / "credentials").mkdir()
    (credentials / "MODEL_KEY").write_text(f"{KEY}\r\n")
    server = serve([Fault(401, f"{KEY} is wrong"), f"With {KEY}: {BETTER}"])
    toy.use(server, api_key_env="MODEL_KEY")
    toy.configure(notify={"urls": [inbox.url]})
    leak = "import os\nkey = os.environ['MODEL_KEY']\nprint(key)\nimport random\n"
    toy.edit("tasks.py", "import random\n", leak)
    miss_rounds(toy)
    daemon = start(report=True, env={"CREDENTIALS_DIRECTORY": str(credentials)})
    daemon.until(lambda: inbox and not daemon.duty.owed)
    toy.edit("tasks.py", "    noise =", "    raise RuntimeError(key)\n    noise =")
    toy.configure(schedule={"continuous": True, "pause_after": 1})
    daemon.says("Waiting for `rsi resume`")
    assert daemon.stop() == 0  # so that no file goes while it is being read

    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert toy.outcomes == ["kept", "failed"]
    files = [daemon.log, *filter(Path.is_file, toy.root.rglob("*"))]
    assert [file for file in files if KEY.encode() in file.read_bytes()] == []
    assert KEY not in toy.git("log", "--all", "--patch") + str(inbox)


def test_after_kill_9_the_next_start_finishes_the_round():
    command = [sys.executable, "-m", "benchmarks.kills", "--kills", "3", "--seed", "1"]
    ran = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "   1 UPDATE generations" in ran.stdout
