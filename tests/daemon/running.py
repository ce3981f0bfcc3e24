"""A real `rsi daemon`, forked from this process to spare its start-up."""

import json
import os
import signal
import sys
import traceback
from datetime import UTC, datetime, timedelta

import psutil

import rsi.daemon.daemon  # noqa: F401 - loaded once, for every fork
from rsi.cli.main import main
from rsi.settings.file import read_settings
from rsi.store.duty import Duty, read_duty, write_duty
from tests.toy import wait_until

SMALL = {"budget": {"runs_per_round": 130}, "solver": {"workers": 1}}
LEAP_DAY = {"cron": "0 0 29 2 *", "timezone": "UTC"}  # so that no test meets a round by chance


def miss_rounds(toy):
    """As if the daemon had last run nine years ago."""
    schedule = read_settings(toy.workspace.settings).schedule
    since = datetime.now(UTC) - timedelta(days=9 * 365)
    write_duty(toy.workspace, Duty(timetable=f"{schedule.cron} in {schedule.zone}", since=since))


class Running:
    def __init__(self, toy, env=None, prepare=None, command=("daemon",)):
        self.toy, self.log = toy, toy.root.parent / "daemon.log"
        self.log.write_text("")
        self.status = None
        self.pid = os.fork()
        if not self.pid:
            self._become(env or {}, prepare, command)
        self.process = psutil.Process(self.pid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    @property
    def lines(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    @property
    def duty(self):
        return read_duty(self.toy.workspace)

    @property
    def alive(self):
        if self.status is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.status = os.waitstatus_to_exitcode(ended[1])
        return self.status is None

    def until(self, condition, seconds=120):
        def holds():
            alive, result = self.alive, condition()
            assert result or alive, self.log.read_text()
            return result

        return wait_until(holds, seconds)

    def says(self, words, times=1):
        self.until(lambda: self.log.read_text().count(words) >= times)

    def rests(self, times=1):
        self.says("The next round is at", times)

    def stop(self, number=signal.SIGTERM):
        if self.alive:
            os.kill(self.pid, number)
        wait_until(lambda: not self.alive)
        return self.status

    def _become(self, env, prepare, command):
        status = 70
        try:
            os.setsid()
            log = os.open(self.log, os.O_WRONLY | os.O_APPEND)
            os.dup2(log, 1)
            os.dup2(log, 2)
            sys.stdout = sys.stderr = sys.__stdout__ = os.fdopen(log, "w", buffering=1)
            sys.argv = ["rsi", "-C", str(self.toy.root), *command]
            os.environ.update(env)
            if prepare:
                prepare()
            main()
        except SystemExit as ending:
            status = ending.code
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
