"""A long past for a workspace: the real gate's verdicts on simulated scores, in a real ledger."""

import json
import random
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from rsi.stats.claim import Summary
from rsi.stats.gate import gate
from rsi.stats.plan import Outcome, follow
from rsi.stats.pool import Readings
from rsi.stats.rule import Rule, resolution
from rsi.stats.total import CONFIDENCE, side_by_side
from rsi.store.experiment_record import Version
from rsi.store.experiments import Experiments
from rsi.store.ledger import Ledger
from rsi.store.record import Candidate, Generation, Odds, Option, Reading, Rescore, Round
from rsi.store.runs import Purpose
from rsi.trees.tree import File

START = datetime(2030, 3, 1, 2, tzinfo=UTC)
IDEAS = [
    "Retry with the grader's message when an answer is refused",
    "Start the local search from the best of five greedy answers",
    "Stop early once three passes bring no gain",
    "Try swaps among near neighbours first",
    "Restart from a perturbed copy of the best answer",
]


class Chronicle:
    """A solver is its true score. `say` stands in for every text from a model or a user."""

    def __init__(self, ledger, tasks=12, runs=0, ready=0.6, say=str, seed=0, conditions="same"):
        self.ledger, self.runs, self.ready, self.say = ledger, runs, ready, say
        self.conditions = conditions
        self.rng, self.rule = random.Random(seed), Rule()
        self.tasks = [say(f"task-{number}") for number in range(tasks)]
        self.incumbent = ledger.generations.incumbent()
        self.first, self.cost = 0.4, 0.004
        self.pool = Readings(self.first, self.tasks)

    def measure(self, jobs):
        luck = [random.Random(job.seed).gauss(0, 0.2) + self.rng.gauss(0, 0.12) for job in jobs]
        return [Outcome(job.solver + each) for job, each in zip(jobs, luck, strict=True)]

    def play(self):
        number = (self.ledger.database.value("SELECT max(number) FROM rounds") or 0) + 1
        started = START + timedelta(hours=6 * number)
        self.ledger.rounds.begin(
            "propose", started.timestamp(), self.incumbent.tag, self.conditions
        )
        usd = self.rng.uniform(0.2, 0.9)
        self.ledger.database.insert(
            "calls",
            round=number,
            payer="proposer",
            started=0,
            model="m",
            usd=usd,
            request_sha256="",
        )
        entry = {
            "number": number,
            "kind": "propose",
            "outcome": "not-ready",
            "reason": "claims +0.021; the gate needs +0.056 (8 proposals: 6 dropped, 2 folded)",
            "incumbent": self.incumbent.tag,
            "generation": None,
            "started": started,
            "seconds": self.rng.uniform(900, 2400),
            "runs": max(self.runs, 500),
            "usd": usd,
            "cap": None,
            "proposals": {"dropped": 6, "folded": 2},
            "interventions": [{"kind": "steer", "detail": self.say("Try restarts")}]
            * (number % 7 == 3),
            "resolution": self.read(number),
            "claim": {"gain": 0.021, "error": 0.02, "saving": 0, "paired_sd": 0.17},
            "candidate": None,
            "verdict": None,
        }
        if self.rng.random() < self.ready:
            entry |= self.judge(number, started, unassisted=not entry["interventions"])
        self.ledger.rounds.end(Round(**entry))

    def read(self, number):
        per_task = self.rule.reading_per_task(len(self.tasks))
        follow(self.pool.read(per_task, number), self.measure)
        runs = self.pool.readings[-1]
        rows = [("reading", run.task, run.seed, run.outcome.score) for run in runs]
        rows += [("practice", self.tasks[0], seed, 0.5) for seed in range(self.runs - len(rows))]
        self.ledger.database.rows(
            "INSERT INTO runs (purpose, task, seed, score, round, tree, conditions, status,"
            " cpu_s, wall_s, error) SELECT "
            + "".join(f"json_extract(value, '$[{place}]'), " for place in range(4))
            + "?, ?, ?, 'ok', 0.1, 0.1, '' FROM json_each(?)",
            *(number, self.incumbent.tree, self.conditions, json.dumps(rows)),
        )
        summary = Readings(None, self.tasks, [runs]).summary()
        reading = Reading(
            round=number,
            runs=summary.runs,
            score=summary.score,
            interval=summary.interval,
            cost_per_task=self.cost * self.rng.uniform(0.97, 1.03),
            cost_unit="usd",
            wall_s_per_task=3,
        )
        self.ledger.generations.add_reading(
            self.incumbent.tag, Purpose.READING, self.conditions, reading
        )
        return asdict(resolution(self.pool, self.rule))

    def judge(self, number, started, unassisted):
        gain = self.rng.gauss(0.025, 0.045)
        candidate, solver = self.propose(number, gain), self.pool.solver + gain
        verdict = follow(gate(solver, self.pool, self.rule, number), self.measure)
        entry = {"candidate": candidate, "verdict": verdict, "reason": verdict.reason}
        [proposal] = map(self.ledger.proposals.get, candidate.proposals)
        fate = "kept" if verdict.kept else "rolled back"
        self.ledger.proposals.set_fate(proposal.number, fate, proposal.detail)
        if not verdict.kept:
            return entry | {"outcome": "rolled-back"}
        self.cost *= self.rng.uniform(0.85, 1.12)
        self.incumbent = Generation(
            tag=self.incumbent.next_tag,
            tree=candidate.tree,
            parent=self.incumbent.tag,
            kind=verdict.kind,
            at=started,
            round=number,
            changes=candidate.changes,
            gain=verdict.gain,
            t=verdict.t,
            interval=verdict.interval,
            odds=candidate.odds,
            unassisted=unassisted,
            method=("diagnosis", "practice"),
            cost_per_task=self.cost,
            cost_unit="usd",
        )
        self.ledger.generations.add(self.incumbent, "Simulated\n")
        total = follow(side_by_side([self.first, solver], self.tasks, 8, number), self.measure)[1]
        rescore = Rescore(
            at=started,
            against="v0",
            level=CONFIDENCE,
            cost_per_task=None,
            **asdict(total) | {"cost_ratio": self.cost / 0.004},
        )
        self.ledger.generations.add_rescore(self.incumbent.tag, rescore)
        self.pool = Readings(solver, self.tasks)
        return entry | {"outcome": "kept", "generation": self.incumbent.tag}

    def propose(self, number, gain):
        pick, *others = map(self.say, self.rng.sample(IDEAS, 3))
        code = "".join(f"LIMIT_{line} = {number * (line < 12)}\n" for line in range(40))
        parent = self.ledger.trees.load(self.incumbent.tree)
        tree = self.ledger.trees.save(parent.changed({"limits.py": File(self.say(code).encode())}))
        proposal = self.ledger.proposals.add(
            number,
            parent=parent.id,
            tree=tree,
            summary=pick,
            reasoning=self.say("A quarter of the practice runs end short of their time. " * 4),
            fate="folded",
            detail="+0.061 in 96 practice runs",
        )
        claim = max(0.03, gain + self.rng.gauss(0.025, 0.02))
        odds = Odds(
            filed_by="proposer",
            pick=pick,
            chance=min(0.95, 8 * claim),
            gain=claim,
            saving=0,
            options=[Option(summary=other, chance=0.2, gain=claim / 2) for other in others],
        )
        ref = f"refs/rsi/candidates/{number}"
        return Candidate(tree=tree, ref=ref, changes=[pick], odds=odds, proposals=[proposal])


def give_an_experiment(workspace, say=str):
    """Rejected and withdrawn as first frozen, then amended and supported."""
    with Ledger(workspace, writable=True) as ledger:
        for amendment, (verdict, effect) in enumerate([("REJECTED", 0.01), ("SUPPORTED", 0.21)]):
            summary = Summary(40, 4, 1, 1, effect, (effect - 0.07, effect + 0.07), 0, 30, 10, 0, {})
            finding = {"comparison": say("with lessons against without"), "summary": summary}
            finding |= {"lost": {}, "undelivered": 0, "doubt": None, "secondary": False}
            stage = {"name": "full", "planned": 40, "done": 40, "calls": 0, "usd": 0}
            stage |= {"findings": [finding], "sections": [], "observations": []}
            version = Version(
                amendment=amendment,
                series=amendment,
                at=START,
                reason=None,
                changes=[],
                commit="",
                hashes={},
                manifest={"hypothesis": say("Lessons save tokens."), "smallest_effect": 0.1},
                effect="the share of tokens saved",
                relative=True,
                plan={"pilot": {}, "full": {}, "supports": 0.8, "rejects": 0.8},
                outcome={"at": START, "verdict": verdict, "reason": say("why"), "stages": [stage]},
                retraction=None if amendment else {"at": START, "reason": say("a broken meter")},
            )
            Experiments(ledger.database).save("lessons", version)


def give_a_past(workspace, rounds, **options):
    """Git is left as it was. Returns the record."""
    with Ledger(workspace, writable=True) as ledger, ledger.database.transaction():
        chronicle = Chronicle(ledger, **options)
        for _ in range(rounds):
            chronicle.play()
        record = ledger.record()
    workspace.record.write_text(record.model_dump_json(indent=1))
    return record
