import os
import re
import signal
import sys
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from rsi.report.health import read_health
from rsi.store.ledger import Ledger
from tests.daemon.running import miss_rounds
from tests.scripted_model import HANG, Fault
from tests.toy import BETTER, WORSE, wait_until

PRICED = {"usd_per_mtok_in": 0, "usd_per_mtok_out": 1000, "max_tokens": 100}  # $0.10 a call


def metrics(toy):
    families = text_string_to_metric_families((toy.root / "results/metrics.prom").read_text())
    return {
        sample.labels.get("outcome") or sample.labels.get("flag") or sample.name: sample.value
        for family in families
        for sample in family.samples
    }


def problems(toy, **later):
    with Ledger(toy.workspace) as ledger:
        now = datetime.now(UTC) + timedelta(**later)
        return " ".join(read_health(toy.workspace, ledger, now).problems)


def test_a_missed_round_is_played_once_and_everyone_is_told(toy, serve, start, inbox):
    toy.use(serve([BETTER]))
    toy.edit("tasks.py", "import random\n", "import random\nprint('a line\\nand another')\n")
    miss_rounds(toy)
    daemon = start(report=True, env={"RSI_NOTIFY_URLS": inbox.url})
    daemon.rests()

    assert (toy.outcomes, toy.tags) == (["kept"], ["v0", "v1"])
    [message] = inbox
    assert "Kept as v1" in message["message"]
    [report] = (toy.root / "results").glob("*.html")
    assert "v1" in report.read_text()
    daemon.until(lambda: not metrics(toy)["rsi_round_running"])
    assert metrics(toy).items() >= {"kept": 1, "rsi_generation": 1, "rsi_healthy": 1}.items()
    assert metrics(toy)["rsi_total_gain"] == pytest.approx(toy.record["total"]["gain"])
    assert toy.rsi("status", "--check").stdout == "healthy\n"
    status = toy.rsi("status", env={"TZ": "Asia/Tokyo"}).stdout
    assert re.search(rf"process {daemon.pid}; the next round is at [\d-]+ [\d:]+ JST\n", status)

    first, *during, last = daemon.lines
    assert (first["round"], last["round"]) == (None, None)
    assert {line["round"] for line in during} == {1}
    assert {"a line", "and another"} <= {line["event"] for line in during}
    assert all(line["level"] == "info" and datetime.fromisoformat(line["time"]) for line in during)

    assert daemon.stop() == 0
    assert "not running" in toy.rsi("status", "--check", status=1).stdout
    start().rests()
    assert toy.outcomes == ["kept"]


def test_on_a_terminal_the_log_is_for_people(toy, start):
    terminal, theirs = os.openpty()

    def attach():
        sys.stderr = os.fdopen(theirs, "w")

    start(prepare=attach)
    with os.fdopen(terminal) as screen:
        day, _, *sentence = screen.readline().split()
    os.close(theirs)
    assert datetime.fromisoformat(day)
    assert sentence[:4] == ["The", "daemon", "is", "process"]


def test_a_second_daemon_is_refused_with_the_first_ones_id(toy, start):
    first = start()
    first.rests()
    assert f"process {first.pid}" in toy.rsi("daemon", status=2).stderr


def test_continuous_rounds_follow_each_other_and_let_a_command_in(toy, serve, start):
    toy.use(serve([WORSE]))
    toy.configure(schedule={"continuous": True, "rest_s": 0})
    daemon = start()
    daemon.says("Round 2")
    toy.rsi("rescore", "v0", "--runs", 2)
    toy.rsi("pause")
    daemon.says("flags/PAUSE is on")
    daemon.until(lambda: metrics(toy)["PAUSE"])
    assert len(toy.outcomes) == toy.count("rounds") >= 2
    assert not problems(toy)
    assert "flags/PAUSE is on" in problems(toy, hours=1)


def test_under_stop_the_daemon_waits_and_then_resumes_the_round(toy, serve, start):
    toy.use(server := serve([HANG, BETTER]))
    miss_rounds(toy)
    daemon = start()
    assert server.asked.wait(60)
    assert "has not ended" in problems(toy, hours=2)
    (toy.root / "flags/STOP").touch()
    daemon.says("Waiting for `rsi resume`")
    assert (daemon.process.children(), toy.outcomes) == ([], [])
    toy.rsi("resume")
    daemon.rests()
    assert (toy.outcomes, toy.count("rounds")) == (["kept"], 1)


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGTERM), (os.killpg, signal.SIGINT)],
)
def test_a_signal_ends_the_round_cleanly_and_then_the_daemon(toy, serve, start, send, number):
    toy.use(server := serve([HANG]))
    miss_rounds(toy)
    daemon = start()
    assert server.asked.wait(60)
    family = daemon.process.children(recursive=True)
    send(daemon.pid, number)
    wait_until(lambda: not daemon.alive)
    assert daemon.status == 0
    assert not any(map(psutil.Process.is_running, family))
    assert "round 1 will resume" in daemon.log.read_text()


def test_a_round_that_rsi_run_left_open_is_finished_at_start(toy, serve, start):
    toy.use(serve([Fault(402), WORSE]))
    toy.rsi("run", status=1)
    start().rests()
    assert toy.outcomes == ["not-ready"]


def test_broken_settings_and_misspelt_flags_hold_the_round_until_mended(toy, serve, start, inbox):
    toy.use(server := serve([WORSE]))
    toy.configure(notify={"urls": [inbox.url]})
    miss_rounds(toy)
    (toy.root / "flags/puase").touch()
    daemon = start()
    daemon.says("rename it to PAUSE")
    daemon.until(lambda: inbox)
    toy.edit("rsi.toml", "runs_per_round", "runs_per_rund")
    daemon.says("runs_per_rund")
    (toy.root / "flags/puase").unlink()
    daemon.until(lambda: len(inbox) == 2)
    assert "runs_per_rund" in toy.rsi("status", "--check", status=1).stdout
    assert (toy.count("rounds"), server.requests, metrics(toy)["rsi_healthy"]) == (0, [], 0)

    toy.configure(budget={"runs_per_round": 110})
    daemon.rests()
    assert 0 < toy.record["rounds"][0]["runs"] <= 110


@pytest.mark.parametrize(
    ("tables", "fix"),
    [
        ({"schedule": {"timezone": "Mars/Olympus"}}, "Europe/Berlin"),
        ({"notify": {"metrics_file": "tasks.py"}}, "ends in .prom"),
        ({"notify": {"metrics_file": "~no-such-user/rsi.prom"}}, "full path"),
    ],
)
def test_settings_that_are_broken_at_the_start_are_refused(toy, tables, fix):
    toy.configure(**tables)
    assert fix in toy.rsi("daemon", status=2).stderr


def test_failures_back_off_then_pause_and_say_why(toy, serve, start, inbox):
    toy.use(serve([Fault(402, "no credit")] * 3 + [WORSE]))
    toy.configure(schedule={"pause_after": 3}, notify={"urls": [inbox.url]})
    miss_rounds(toy)
    daemon = start()
    daemon.says("Waiting for `rsi resume`")
    assert [line["failures"] for line in daemon.lines if "failures" in line] == [1, 2, 3]
    [message] = inbox
    check = toy.rsi("status", "--check", status=1).stdout
    for said in (message["message"], check, (toy.root / "flags/PAUSE").read_text()):
        assert "3 failures in a row" in said
        assert "no credit" in said
    assert (toy.outcomes, toy.count("runs", "status != 'ok'")) == ([], 0)

    toy.rsi("resume")
    daemon.until(lambda: not daemon.duty.owed)
    assert (toy.outcomes, problems(toy)) == (["not-ready"], "")


def test_an_edit_cuts_a_long_back_off_short(toy, serve, start):
    toy.use(serve([Fault(401)]))
    toy.configure(schedule={"retry_s": 3600})
    miss_rounds(toy)
    daemon = start()
    daemon.rests()
    assert daemon.duty.due > datetime.now(UTC) + timedelta(minutes=50)
    assert "1 failure in a row" in problems(toy)
    toy.use(serve([WORSE]))
    daemon.until(lambda: toy.outcomes)


def test_at_the_daily_cap_continuous_rounds_wait_for_midnight(toy, serve, start, inbox):
    toy.use(serve([BETTER]), **PRICED)
    toy.configure(
        schedule={"continuous": True}, budget={"usd_per_day": 0.01}, notify={"urls": [inbox.url]}
    )
    daemon = start()
    daemon.rests()
    assert f"{daemon.duty.due:%H:%M}" == "00:00"
    assert ["usd_per_day" in message["message"] for message in inbox] == [True]


def test_at_the_total_cap_the_daemon_pauses(toy, serve, start, inbox):
    toy.use(serve([BETTER]), **PRICED)
    toy.configure(
        schedule={"continuous": True},
        budget={"usd_total": 0.01},
        notify={"urls": [inbox.url], "on": ["pause"]},
    )
    start().says("Waiting for `rsi resume`")
    assert "usd_total" in problems(toy)
    assert [message["title"] for message in inbox] == ["rsi, workspace: paused"]


def test_a_workspace_whose_daemon_never_ran_goes_overdue(toy):
    toy.configure(schedule={"cron": "0 10 * * *"})
    assert not problems(toy)
    assert "overdue" in problems(toy, hours=25)


def test_notify_tries_every_address_and_shows_none(toy, start, inbox):
    def notify(*urls):
        toy.configure(notify={"urls": urls})
        command = start(command=["notify"])  # here, apprise would keep threads that forks lack
        wait_until(lambda: not command.alive)
        said = command.log.read_text()
        assert "a-token" not in said
        return command.status, said

    assert "nobody to tell" in notify()[1]
    status, said = notify("nonsense://a-token", inbox.url)
    assert (status, "address 1" in said, len(inbox)) == (2, True, 1)
    assert notify(inbox.url) == (0, "Sent to address 1 of [notify] urls\n")
    inbox.status = 500
    assert notify(inbox.url)[0] == 1
