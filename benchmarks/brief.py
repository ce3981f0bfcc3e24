"""The time to build a proposer's whole first prompt, from a large ledger.

    python -m benchmarks.brief [--runs 100000] [--rounds 1000]

One real round against a scripted model fills a toy workspace. Its rows are then copied up to the
given size. Every stored run is a practice run of the working line, the worst case for a diagnosis.
"""

import argparse
import random
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rsi.loop.brief import Briefer
from rsi.loop.catalogue import Catalogue
from rsi.loop.control import Control
from rsi.loop.desk import Desk
from rsi.loop.evidence.survey import Survey, Surveyed
from rsi.loop.scorer import Tab, open_scorer
from rsi.loop.setup import Setup
from rsi.propose.opening import opening
from rsi.store.ledger import Ledger
from rsi.store.runs import Purpose, StoredRun
from tests.scripted_model import ScriptedModel
from tests.toy import BETTER, Toy


def fill(ledger, setup, runs, rounds):
    rng, played, tree = random.Random(0), ledger.rounds.get(1), ledger.generations.incumbent().tree
    valid = StoredRun(Purpose.PRACTICE, tree, "aim", 0, "ok", 2.3, 0.01, 0.01, "")
    failed = replace(valid, status="invalid", score=0, log="x" * 500, answer="y" * 500)
    with ledger.database.transaction():
        for _ in range(rounds - 1):
            number = ledger.rounds.begin("propose", time.time(), "v1", setup.conditions).number
            for _ in range(-(-runs // (rounds - 1))):
                error = f"rule {rng.choice('abcdefgh')} is broken by {rng.random()}"
                run = replace(valid, score=rng.gauss(2.3, 0.1))
                run = replace(failed, error=error) if rng.random() < 0.25 else run
                ledger.runs.add(number, setup.conditions, replace(run, seed=rng.getrandbits(31)))
            for _ in range(10):
                told = {"summary": "A change", "fate": "dropped", "lessons": '["round-0001.md"]'}
                ledger.proposals.add(number, parent=tree, tree=tree, **told)
            copy = {"number": number, "outcome": "rolled-back", "generation": None}
            ledger.rounds.end(played.model_copy(update=copy))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=1_000)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, ScriptedModel([BETTER]) as server:
        toy = Toy(Path(folder))
        toy.use(server)
        toy.play()
        for number in range(40):
            (toy.workspace.lessons / f"{number}.md").write_text(f"Mind rule {number}. " * 30)
        setup = Setup.load(toy.workspace)
        with Ledger(toy.workspace, writable=True) as ledger:
            fill(ledger, setup, options.runs, options.rounds)
        with (
            Ledger(toy.workspace, writable=True) as ledger,
            open_scorer(setup, ledger, lambda: False, Tab()) as scorer,
        ):
            opened = ledger.rounds.begin("propose", time.time(), "v1", setup.conditions)
            desk = Desk(setup, ledger, Control(), opened)
            line = ledger.trees.load(desk.incumbent.tree)
            briefer = Briefer(desk, Catalogue(ledger, opened.number, setup.conditions, line))
            print(f"{ledger.database.value('SELECT count(*) FROM runs'):,} stored runs")
            for which in ("first", "second"):
                wall, cpu = time.perf_counter(), time.process_time()
                survey = Survey(desk, scorer, line, Surveyed())
                brief = briefer.with_evidence(briefer.plain(survey, ()), survey)
                prompt = opening(line, briefer.with_history(brief)[0], "agent", None, (), 60_000)
                print(
                    f"a round's {which} brief: {time.process_time() - cpu:.3f} s of CPU, "
                    f"{time.perf_counter() - wall:.3f} s in all, "
                    f"{len(prompt.standing + prompt.situation):,} characters"
                )


if __name__ == "__main__":
    main()
