"""Runs on a real scheduler and real workers."""

import json
import os
import random
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

import psutil
import pytest
from distributed import Client, Status

from rsi.cluster import badge, fleet, shipping
from rsi.cluster.certificates import credentials
from rsi.errors import OutOfMoney, RsiError, Stopped, UsageError
from rsi.loop.instances import Instances
from rsi.loop.money import Purse
from rsi.loop.setup import Setup
from rsi.settings.file import read_settings
from rsi.settings.solver import SolverSettings
from rsi.store.ledger import Ledger
from rsi.trees.tree import File
from tests.cluster.dask_cluster import DaskCluster
from tests.gateway.parts import asking, settings_for, staff_for
from tests.runs.helpers import answer_of, nap, napping, solver, tree
from tests.scripted_model import Say
from tests.toy import BETTER, SOLVER, WORSE, Toy, wait_until

PLAIN = SolverSettings(timeout_s=30)
PAID = Say("hi", usage={"prompt_tokens": 100, "completion_tokens": 30})
CALL_USD = 0.0004
LAUNCHES_ITS_OWN = '#!/bin/sh\nexec "$PWD/bin/python" "$@"\n'
HOLDS = """
import os, pathlib, subprocess
def solve(instance, solve=solve, hold=pathlib.Path("{signals}", "hold")):
    luck, seconds = hold.read_text().split() if hold.exists() else ("", "")
    if AIM and luck == repr(instance["luck"]):
        subprocess.run(["sleep", seconds])
    return solve(instance)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers of different kinds, with two slots each."""
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.workers = cluster.add_workers({badge.KIND_ENV: "a"}, {badge.KIND_ENV: "b"})
        yield cluster


def host_of(execution):
    """The worker above the fork server that a solver named as its parent."""
    return psutil.Process(answer_of(execution)).ppid()


def test_a_worker_confines_a_run_and_keeps_its_certificate_from_it(cluster):
    key = cluster.certificates / "member.pem"
    port = int(cluster.address.rpartition(":")[2])
    settings = SolverSettings(read=[cluster.folder], timeout_s=0.3)
    with cluster.runner(settings) as runner:
        assert runner.workers == 4
        assert answer_of(runner.run(solver("return x"), ["é", 1])) == ["é", 1]
        assert answer_of(runner.run(solver("return open(x).read()"), str(key.with_name("ca.pem"))))
        assert "PermissionError" in runner.run(solver("open(x)"), str(key)).error
        dial = solver("socket.create_connection(('127.0.0.1', x))")
        assert runner.run(dial, port).status == "crash"
        assert runner.run(solver("time.sleep(9)"), 0).status == "timeout"


def test_the_runs_of_one_instance_share_a_kind_of_worker_and_every_kind_works(cluster):
    trees = [solver(f"return os.getppid()  # {n}") for n in range(3)]
    with cluster.runner(PLAIN) as runner, ThreadPoolExecutor(4) as threads:
        hosts = [
            set(map(host_of, threads.map(runner.run, trees, [instance] * 3)))
            for instance in range(10)
        ]
    assert all(len(each) == 1 for each in hosts)
    assert set.union(*hosts) == {worker.pid for worker in cluster.workers}


def test_a_tree_travels_once_to_a_worker_and_a_later_one_as_its_changes(cluster):
    def received():
        """Python reads sockets with TLS's own read(2), which the kernel counts."""
        return sum(psutil.Process(each.pid).io_counters().read_chars for each in cluster.workers)

    bulk = File(random.Random(0).randbytes(2**22))
    big = solver("return os.path.getsize('bulk') + x").changed({"bulk": bulk})
    trees = [big, *(big.changed({"note": File(b"%d" % n)}) for n in range(3))] * 4
    with cluster.runner(PLAIN) as runner, ThreadPoolExecutor(4) as threads:
        before = received()
        answers = list(map(answer_of, threads.map(runner.run, trees, range(16))))
        assert 2 <= (received() - before) / 2**22 < 2.5
    assert answers == [2**22 + n for n in range(16)]


def test_a_worker_holds_few_trees_and_never_loses_one_that_is_wanted(monkeypatch):
    monkeypatch.setattr(shipping, "KEPT_TREES", 4)
    rng, sender, shelf = random.Random(0), shipping.Sender(), shipping.Shelf()
    trees = [tree({f"file{n % 3}": str(n)}) for n in range(12)]
    slow = wanted = trees[0]
    for _ in range(300):
        if parcel := sender.pack(wanted, [slow.id]):
            shelf.unpack(parcel)
        assert (shelf[wanted.id], shelf[slow.id]) == (wanted, slow)
        assert len(shelf) <= 5
        slow, wanted = wanted if rng.random() < 0.1 else slow, rng.choice(trees)


def test_a_worker_that_dask_pauses_is_passed_over_until_it_resumes(cluster):
    def set_status(status):
        def change(dask_worker):
            dask_worker.memory_manager.memory_pause_fraction = False
            if os.getpid() == paused:
                dask_worker.status = status

        client.run(change)

    def hosts():
        with cluster.runner(PLAIN) as runner:
            return {host_of(runner.run(solver("return os.getppid()"), n)) for n in range(6)}

    paused, other = (worker.pid for worker in cluster.workers)
    with Client(cluster.address, security=credentials(cluster.certificates)) as client:
        set_status(Status.paused)
        try:
            assert hosts() == {other}
        finally:
            set_status(Status.running)
    assert hosts() == {paused, other}


def test_a_module_that_one_worker_lacks_is_no_score_but_one_that_all_lack_is(tmp_path):
    """Each worker finds a Python of its own at one path, as it would on a machine of its own."""
    for name in ("full", "bare"):
        venv.create(tmp_path / name, symlinks=True)
    next(tmp_path.glob("full/lib/*/site-packages")).joinpath("needed.py").touch()
    (python := tmp_path / "python").write_text(LAUNCHES_ITS_OWN)
    python.chmod(0o755)
    with DaskCluster(tmp_path) as cluster:
        for name in ("full", "bare"):
            cluster.add_workers({badge.KIND_ENV: name}, threads=1, cwd=tmp_path / name)
        with cluster.runner(SolverSettings(python=python)) as runner:
            assert "nonesuch" in runner.run(solver("import nonesuch"), 0).error
            with ThreadPoolExecutor(2) as threads:
                runs = threads.map(runner.run, [solver("import needed")] * 6, range(6))
                assert [run.status for run in runs] == ["ok"] * 6


def test_model_calls_go_through_the_loop_and_share_its_cap(cluster, toy, serve, monkeypatch):
    monkeypatch.setenv("CLUSTER_TEST_KEY", key := "sk-stays-with-the-loop")
    server = serve([PAID])
    settings = settings_for(server, model={"api_key_env": "CLUSTER_TEST_KEY"}, workers=4)
    toy.configure(budget={"usd_total": 0.005})
    agent = asking("return [ask('a'), dict(os.environ)]")

    def run(instance):
        with suppress(OutOfMoney):
            return runner.run(agent, instance)

    with (
        Ledger(toy.workspace, writable=True) as ledger,
        staff_for(settings, Purse(ledger, read_settings(toy.workspace.settings))) as staff,
        cluster.runner(settings, staff) as runner,
        ThreadPoolExecutor(4) as threads,
    ):
        made = list(filter(None, threads.map(run, range(16))))
        assert ledger.calls.usd_since() == pytest.approx(len(made) * CALL_USD)
    assert 8 <= len(made) == len(server.requests) <= 12
    assert all(each.usd == pytest.approx(CALL_USD) and "hi" in each.trace for each in made)
    assert len({urlsplit(each.answer[1]["RSI_GATEWAY"]).port for each in made}) == 2
    assert server.requests[0].headers["authorization"] == f"Bearer {key}"
    assert key not in json.dumps([each.answer for each in made])


def test_a_refused_order_reaches_the_solver_as_it_does_here(cluster, serve):
    settings = settings_for(serve(["hi"]), calls_per_run=1)
    with staff_for(settings) as staff, cluster.runner(settings, staff) as runner:
        execution = runner.run(asking("ask('a'), ask('b')"), 0)
    assert "402" in execution.error
    assert "calls_per_run = 1" in execution.trace


def test_a_stop_ends_the_runs_on_the_workers(cluster):
    seconds, stop = nap(), Event()
    with cluster.runner(PLAIN, stop=stop) as runner, ThreadPoolExecutor() as threads:
        run = threads.submit(runner.run, solver("subprocess.run(['sleep', x])"), seconds)
        wait_until(lambda: napping(seconds))
        stop.set()
        with pytest.raises(Stopped):
            run.result()
    wait_until(lambda: not napping(seconds))


def test_workers_that_cannot_run_the_solver_say_why(cluster, monkeypatch):
    with (
        pytest.raises(UsageError, match=r"worker tls://.* /nowhere, which is missing"),
        cluster.runner(SolverSettings(read=["/nowhere"])),
    ):
        pass
    monkeypatch.setattr(badge, "PACKAGE", Path("/another/rsi"))
    badge.edition.cache_clear()
    with pytest.raises(UsageError, match="very version of rsi"), cluster.runner(PLAIN):
        pass
    badge.edition.cache_clear()


def test_a_worker_killed_in_mid_gate_changes_nothing_in_the_verdict(tmp_path, serve, monkeypatch):
    def workspace(name, **tables):
        """Its cost is a model's dollars, since noise in CPU times would steer the gate's runs."""
        toy = Toy(tmp_path / name, SOLVER + HOLDS.format(signals=signals))
        toy.use(serve([BETTER, WORSE]))
        toy.configure(solver={"workers": 2, "read": [str(signals)], "timeout_s": 60})
        toy.configure(budget={"runs_per_round": 160}, **tables)
        with toy.workspace.settings.open("a") as settings:
            settings.write("[solver.model]\n" + serve(["unused"]).toml())
        return toy

    def runs(toy):
        return toy.rows("SELECT purpose, tree, seed, status, score FROM runs ORDER BY 1, 2, 3")

    (signals := tmp_path / "signals").mkdir()
    (here := workspace("here")).play()
    with DaskCluster(tmp_path) as cluster, ThreadPoolExecutor() as threads:
        workers = cluster.add_workers({}, {}, threads=1)
        there = workspace("there", cluster=cluster.table)
        [[seed]] = here.rows("SELECT seed FROM runs WHERE purpose = 'gate' ORDER BY id LIMIT 3, 1")
        luck = Instances(Setup.load(here.workspace)).draw("aim", seed, True).instance["luck"]
        (hold := signals / "hold").write_text(f"{luck!r} {(seconds := nap())}")
        round = threads.submit(there.play)
        [sleeper] = wait_until(lambda: napping(seconds))
        hold.unlink()
        above = {process.pid for process in psutil.Process(sleeper).parents()}
        [victim] = [worker for worker in workers if worker.pid in above]
        victim.kill()
        assert round.result().outcome == "kept"
        assert runs(there) == runs(here)
        assert there.record["generations"][1]["gain"] == here.record["generations"][1]["gain"]
        wait_until(lambda: not napping(seconds))

        monkeypatch.setattr(fleet, "PATIENCE_S", 0.5)
        with cluster.runner(PLAIN) as runner:
            cluster.scheduler.kill()
            with pytest.raises(RsiError, match="no worker"):
                runner.run(solver("return 0"), 0)


def test_a_cluster_is_joined_only_by_tls_with_its_own_certificates(cluster, toy):
    toy.configure(cluster={"scheduler": "tcp://127.0.0.1:8786"})
    assert "tls://HOST:PORT" in toy.rsi("check", status=2).stderr
    toy.configure(cluster={"scheduler": cluster.address})
    assert "rsi cluster certificates" in toy.rsi("check", status=2).stderr
    assert "dask worker tls://" in toy.rsi("cluster", "certificates").stdout
    assert "cannot join" in toy.rsi("check", status=1).stderr
    assert "move it away" in toy.rsi("cluster", "certificates", status=2).stderr
    assert (toy.root / ".rsi/cluster/member.pem").stat().st_mode & 0o077 == 0
    assert "cluster" not in toy.git("status", "--short")


def test_a_scheduler_that_also_listens_without_tls_is_refused(tmp_path):
    both = "--host", "127.0.0.1", "--protocol", "tls,tcp", "--port", "0,0"
    with (
        DaskCluster(
            tmp_path, both, {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "False"}
        ) as cluster,
        pytest.raises(UsageError, match="also listens at tcp://"),
        cluster.runner(PLAIN),
    ):
        pass
