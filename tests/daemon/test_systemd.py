import dataclasses
import os
import re
import shutil
import socket
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from rsi.daemon.systemd import Supervisor
from rsi.daemon.unit import Unit
from tests.daemon.running import miss_rounds
from tests.scripted_model import HANG

SHIPPED = Path(__file__).parents[2] / "systemd"
EXAMPLE = Unit(
    name="rsi",
    system=True,
    root=Path("/srv/rsi"),
    python=Path("/opt/rsi/bin/python"),
    owner="rsi",
    search_path="/usr/local/bin:/usr/bin:/bin",
    metrics_folder=Path("/srv/rsi/results"),
)


def analyze(*arguments, tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    env = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}
    ran = subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True, env=env)
    assert ran.returncode == 0, ran.stderr + ran.stdout
    return ran.stdout


def exposure(unit, tmp_path):
    report = analyze("security", "--offline=true", unit, tmp_path=tmp_path)
    return float(re.search(r"exposure level for \S+: ([\d.]+)", report)[1])


def install(toy, tmp_path, *options):
    said = toy.rsi("service", "install", "--dir", tmp_path / "units", *options).stdout
    [unit] = (tmp_path / "units").iterdir()
    return unit, said


@pytest.mark.parametrize("scope", ["system", "user"])
def test_the_shipped_units_are_what_the_template_gives(scope):
    unit = dataclasses.replace(EXAMPLE, system=scope == "system")
    assert (SHIPPED / scope / "rsi.service").read_text() == unit.text()


@pytest.mark.parametrize("scope", ["--system", "--user"])
def test_systemd_accepts_the_unit_of_an_awkward_path(toy, tmp_path, scope):
    toy.root = toy.root.rename(tmp_path / "my 100% $HOME été")
    (key := tmp_path / "the key").write_text("secret-value")
    unit, said = install(toy, tmp_path, scope, "--credential", f"MODEL_KEY={key}")
    analyze("verify", "--recursive-errors=no", scope, unit, tmp_path=tmp_path)
    assert f'-C "{tmp_path}/my 100%% $$HOME été" daemon\n' in unit.read_text()
    assert f"LoadCredential=MODEL_KEY:{key}\n" in unit.read_text()
    assert f"enable --now {unit.stem}" in said


def test_the_system_unit_is_hardened(toy, tmp_path):
    assert exposure(SHIPPED / "system/rsi.service", tmp_path) <= 2.0
    assert exposure(install(toy, tmp_path, "--system")[0], tmp_path) <= 2.0


def test_a_user_unit_goes_where_systemd_looks(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    said = toy.rsi("service", "install", "--user").stdout
    [unit] = (tmp_path / "systemd/user").iterdir()
    assert f"systemctl --user enable --now {unit.stem}" in said


def test_what_a_unit_cannot_say_is_refused(toy, tmp_path):
    command = ["service", "install", "--dir", tmp_path / "units"]
    for mistake in ("sk-the-key", "MODEL_KEY=sk-the-key"):
        assert "sk-the-key" not in toy.rsi(*command, "--credential", mistake, status=2).stderr
    toy.root = toy.root.rename(tmp_path / "two\nlines")
    assert "rename it" in toy.rsi(*command, status=2).stderr
    assert not (tmp_path / "units").exists()


class Manager:
    """systemd's end of the notify protocol."""

    def __init__(self, listener, address):
        listener.bind(address.replace("@", "\0"))
        self._listener, self.env = listener, {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "400000"}

    def until(self, start):
        self._listener.settimeout(60)
        heard = [""]
        while not heard[-1].startswith(start):
            heard.append(self._listener.recv(4096).decode())
        return heard[1:]

    def until_quiet(self, seconds):
        """Fails if the messages never stop."""
        self._listener.settimeout(seconds)
        with suppress(TimeoutError):
            for _ in range(100):
                self._listener.recv(4096)
            pytest.fail("the watchdog is fed without progress")


@pytest.fixture
def manager():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        yield Manager(listener, f"@rsi-test-{uuid.uuid4()}")


def test_the_watchdog_is_fed_while_idle_and_in_a_round_only_by_progress(toy, serve, start, manager):
    toy.use(server := serve([HANG]))
    miss_rounds(toy)
    toy.rsi("pause")
    daemon = start(env=manager.env)
    assert manager.until("STATUS=Waiting for `rsi resume`")[0] == "READY=1"
    manager.until("WATCHDOG=1")

    toy.rsi("resume")
    manager.until("STATUS=Round 1 is under way")
    widened = manager.until("WATCHDOG_USEC=")[-1]
    assert int(widened.partition("=")[2]) > 600e6  # the model's time-out
    manager.until("WATCHDOG=1")
    assert server.asked.wait(60)
    manager.until_quiet(1.5)

    daemon.process.terminate()
    assert "WATCHDOG_USEC=400000" in manager.until("STOPPING=1")


def test_a_watchdog_meant_for_another_process_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        manager = Manager(listener, "notify")
        supervisor = Supervisor(env := manager.env | {"WATCHDOG_PID": "1"})
        supervisor.progress()
        supervisor.status("two\nREADY=1")
        assert (manager.until("STATUS"), env) == (["STATUS=two READY=1"], {})
