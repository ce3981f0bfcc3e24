"""What is kept up to date piece by piece equals what would be made from scratch."""

import os
import random
import re
import shutil
import sqlite3
from bisect import bisect_left
from contextlib import closing
from itertools import count
from multiprocessing import get_context

import pytest

from rsi.models.call import Usage
from rsi.store import mirror
from rsi.store.database import Database
from rsi.store.experiments import Series
from rsi.store.ledger import Ledger
from rsi.store.record_writer import write_record
from rsi.store.runs import Purpose, StoredRun
from rsi.store.snapshot import take_snapshot
from rsi.store.tallies import GATE_USES
from tests.chronicle import Chronicle, give_an_experiment

STAGES = ("pilot", "full")


@pytest.fixture
def ledger(toy):
    with Ledger(toy.workspace, writable=True) as ledger:
        ledger.database.rows("PRAGMA synchronous = OFF")
        yield ledger


@pytest.fixture
def whole_copies(monkeypatch):
    made, copy_to = [], Database.copy_to
    monkeypatch.setattr(Database, "copy_to", lambda *given: made.append(copy_to(*given)))
    monkeypatch.setattr(mirror, "RENEWAL", 1000)
    return made


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return list(database.iterdump())


def eventful(ledger, seed, steps=25):
    """Every kind of write that a ledger gets, in a random order. It pauses after each."""
    rng, chronicle, calls = random.Random(seed), Chronicle(ledger, tasks=2, seed=seed), []

    def call():
        calls.append(ledger.calls.open(2, rng.choice(["solver", "proposer"]), 5, "m", "hi", 1))
        Series(ledger.database, "trial", 0).open_call(calls[-1], rng.choice(STAGES), "hi")

    def settle():
        if calls:
            call = calls.pop(rng.randrange(len(calls)))
            ledger.calls.settle(call, "ho", rng.random(), Usage(), 1, None)

    def rescore():
        tag = rng.choice(ledger.generations.all()).tag
        for each in ledger.record().generations[-1].rescores[:1]:
            ledger.generations.add_rescore(tag, each.model_copy(update={"score": rng.random()}))

    def gate_runs():
        number = ledger.database.value("SELECT coalesce(max(number), 0) + 1 FROM rounds")
        for _ in range(5):
            run = StoredRun(
                Purpose.GATE, "t", rng.choice("ab"), rng.randrange(3), "ok", 0, 0, 0, ""
            )
            ledger.runs.add(number, "same", run)

    def save_again():
        ledger.trees.save(ledger.trees.load(rng.choice(ledger.generations.all()).tree))

    events = [
        *[chronicle.play] * 4,
        *(call, call, settle, settle, rescore, gate_runs, save_again),
        lambda: ledger.proposals.set_fate(rng.randint(1, 3), "dropped", str(rng.random())),
        lambda: ledger.proposals.add_steps([("tool", "{}", str(rng.random()), "ok")]),
        lambda: ledger.transcripts.prune(rng.choice([0, 4]) / 2**20),
        lambda: ledger.database.set_note(rng.choice("xy"), rng.random()),
    ]
    for _ in range(steps):
        for event in rng.choices(events, k=3):
            event()
        yield


@pytest.mark.parametrize("seed", range(2))
def test_the_snapshot_follows_every_kind_of_write_without_a_whole_copy(
    toy, ledger, whole_copies, seed
):
    for step, _ in enumerate(eventful(ledger, seed)):
        if step % 9 == 0:
            give_an_experiment(toy.workspace, say=lambda text, step=step: f"{text} {step}")
        take_snapshot(toy.workspace, ledger)
        assert dump(toy.workspace.snapshot) == dump(toy.workspace.ledger)
    assert not whole_copies


@pytest.mark.parametrize("mishap", ["lost", "damaged", "older", "new column", "grown"])
def test_a_snapshot_that_cannot_be_built_on_is_made_anew(
    toy, ledger, whole_copies, monkeypatch, mishap
):
    snapshot, chronicle = toy.workspace.snapshot, Chronicle(ledger)
    older = snapshot.read_bytes()
    chronicle.play()
    ledger.database.set_note("changed", "since the older snapshot")
    take_snapshot(toy.workspace, ledger)
    chronicle.play()
    {
        "lost": snapshot.unlink,
        "damaged": lambda: snapshot.write_bytes(b"rubbish" * 1000),
        "older": lambda: snapshot.write_bytes(older),
        "new column": lambda: ledger.database.rows("ALTER TABLE runs ADD COLUMN more"),
        "grown": lambda: monkeypatch.setattr(mirror, "RENEWAL", 1.0),
    }[mishap]()
    take_snapshot(toy.workspace, ledger)
    assert len(whole_copies) == 1
    assert dump(snapshot) == dump(toy.workspace.ledger)


def test_a_log_left_beside_an_old_snapshot_never_reaches_the_new_one(toy, ledger, monkeypatch):
    snapshot = toy.workspace.snapshot
    log, left = snapshot.with_name(f"{snapshot.name}-wal"), toy.root / "left"
    with closing(sqlite3.connect(snapshot, isolation_level=None)) as crashing:
        crashing.execute("DELETE FROM generations")
        shutil.copy(log, left)
    left.rename(log)
    monkeypatch.setattr(mirror, "RENEWAL", 0)
    take_snapshot(toy.workspace, ledger)
    assert dump(snapshot) == dump(toy.workspace.ledger)


def snapshot_until(workspace, writes):
    """The process ends, as if killed, just before it would make one more write."""
    connect, left = sqlite3.connect, count(writes, -1)

    def on_sql(sql):
        if re.match("INSERT|DELETE|COMMIT", sql) and not next(left):
            os._exit(9)

    def traced(*given, **options):
        (connection := connect(*given, **options)).set_trace_callback(on_sql)
        return connection

    sqlite3.connect = traced
    with Ledger(workspace, writable=True) as ledger:
        take_snapshot(workspace, ledger)


def test_a_crash_leaves_the_last_snapshot_or_the_next_and_never_a_mixture(toy, monkeypatch):
    monkeypatch.setattr(mirror, "RENEWAL", 1000)
    workspace = toy.workspace

    def ends_within(writes):
        with Ledger(workspace, writable=True) as ledger:
            ledger.database.set_note("writes", writes)
            ledger.calls.open(None, "solver", 0, "m", "hi", 1)
        before = dump(workspace.snapshot)
        process = get_context("fork").Process(target=snapshot_until, args=(workspace, writes))
        process.start()
        process.join()
        whole = [line for line in dump(workspace.ledger) if 'INTO "changed_rows"' not in line]
        assert dump(workspace.snapshot) in (before, whole)
        with Ledger(workspace, writable=True) as ledger:
            take_snapshot(workspace, ledger)
        assert dump(workspace.snapshot) == dump(workspace.ledger)
        return {0: True, 9: False}[process.exitcode]

    assert not any(map(ends_within, (0, 1, 2)))
    assert bisect_left(range(256), True, key=ends_within) < 256  # it tries the very last write


@pytest.mark.parametrize("seed", range(2))
def test_generations_json_is_always_the_whole_record(toy, ledger, seed):
    path = toy.workspace.record
    assert path.read_text() == ledger.record().model_dump_json(indent=1) + "\n"
    for step, _ in enumerate(eventful(ledger, seed)):
        if step == 12:
            path.write_text(path.read_text().replace("rolled-back", "ROLLED-BACK"))
        elif step == 18:
            path.unlink()
        write_record(ledger, path)
        assert path.read_text() == ledger.record().model_dump_json(indent=1) + "\n"
    assert len(ledger.generations.all()) > 2
    written = path.stat()
    write_record(ledger, path)
    assert path.stat().st_ino == written.st_ino


def test_the_latest_part_of_the_record_agrees_with_the_whole(ledger):
    for _ in eventful(ledger, seed=3):
        whole, part = ledger.record(), ledger.record(last_rounds=2)
        cut = {"rounds": whole.rounds[-2:]}
        cut["generations"] = whole.generations[-len(part.generations) :]
        assert part == whole.model_copy(update=cut)
        assert {round.incumbent for round in part.rounds} <= {g.tag for g in part.generations}
    assert len(part.generations) < len(whole.generations)


def spent(calls):
    return {
        "1": calls.usd_since(),
        "payer = 'solver'": calls.usd_since(payer="solver"),
        "started >= 3": calls.usd_since(3),
        "round = 2": calls.usd_in_round(2),
        "id IN (SELECT call FROM experiment_calls WHERE stage = 'full')": calls.usd_in_stage(
            "trial", "full"
        ),
    }


def test_running_sums_equal_sums_over_every_row(toy, ledger, request):
    rows, reader = ledger.database.rows, Ledger(toy.workspace)
    request.addfinalizer(reader.database.close)
    assert set(spent(ledger.calls).values()) == {0}
    for _ in eventful(ledger, seed=4, steps=40):
        for where, usd in [*spent(ledger.calls).items(), *spent(reader.calls).items()]:
            assert rows(f"SELECT total(usd) FROM calls WHERE {where}") == [(pytest.approx(usd),)]
        outcomes = [round.outcome for round in ledger.rounds.ended()]
        assert ledger.rounds.outcomes() == {each: outcomes.count(each) for each in outcomes}
        uses = set(rows("SELECT task, round, seed FROM runs WHERE purpose = 'gate'"))
        assert GATE_USES.read(ledger.database) == {
            task: [len({use[1] for use in own}), len(own)]
            for task in "ab"
            if (own := [use for use in uses if use[0] == task])
        }
    assert uses
    assert all(spent(ledger.calls).values())
