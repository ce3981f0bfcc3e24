"""Practice: try many proposals in the same runs, and fold the good ones into the working line."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic

from rsi.stats import policy
from rsi.stats.blame import Tracer
from rsi.stats.confirm import confirm, last_look
from rsi.stats.line import Fold, Line
from rsi.stats.lineup import BATCH, Lineup
from rsi.stats.panel import Heat, Panel, Trial
from rsi.stats.plan import Job, S, follow
from rsi.stats.pool import capacity
from rsi.stats.readiness import Claim
from rsi.stats.rig import Fate, RanDry, Rig, Standing

LARGE = 1.5  # a gain of this many paired sds is checked alone before it is folded
SECOND_OPINION = 0.3  # of a round on a plateau, the most spent on the line that it inherits
PATIENCE = 100  # failed proposals in a row, after which a round asks for no more


class Practice(Generic[S]):
    """The working line, the proposals on trial, and what has been learnt; it outlives a round."""

    def __init__(self, incumbent: S, tasks: Sequence[str]) -> None:
        self.tasks = list(tasks)
        self._line = Line(incumbent, incumbent)
        self._panel: Panel[S] = Panel()

    @property
    def incumbent(self) -> S:
        return self._line.incumbent

    @property
    def line(self) -> S:
        return self._line.solver

    @property
    def folded(self) -> list[Standing[S]]:
        """The proposals that make up the line, oldest first."""
        return [fold.standing for fold in self._line.folds]

    @property
    def on_trial(self) -> list[Standing[S]]:
        """Between rounds, these are the near misses."""
        return self._panel.standings("near miss")

    def run(self, rig: Rig[S], seed: int) -> None:
        """One round's practice. The same seed and the same answers give the same requests."""
        _Session(self._line, self._panel, rig, self.tasks, seed).play()

    def claim(self) -> Claim | None:
        """The line against the incumbent; None while there is nothing new to claim."""
        return self._line.claim()

    def kept(self) -> None:
        """The gate kept the line, so it is the incumbent now."""
        tried = policy.fruitless_after(self._line.tried, self.claim())
        self._line = Line(self.line, self.line, tried=tried)

    def refused(self, gain: float, vetoed: bool = False) -> None:
        """The gate refused the line, having measured this gain; `vetoed` if a guard objected.

        A line that still looked better is marked down, once, and must grow before it claims again.
        Any other, or a vetoed one, is taken apart, and its parts get one more trial, from scratch.
        """
        line = self._line
        if min(gain, line.gain) > 0 and line.refused_gain is None and not vetoed:
            line.mark_down(gain)
            return
        parts = [fold.standing.proposal for fold in line.folds if not fold.retried]
        self.replace(line.incumbent)
        self._line.tried = line.tried
        if len(line.folds) > 1:
            self._panel.add([Trial(part, part, retried=True) for part in parts[: policy.WIDEST]])

    def replace(self, incumbent: S) -> None:
        """The incumbent was replaced from outside, so evidence against the old line is void."""
        self._line = Line(incumbent, incumbent)
        self._panel.remove(self._panel.trials)

    def save(self, name: Callable[[S], str]) -> dict[str, Any]:
        """As JSON, of bounded size."""
        return {"line": self._line.save(name), "panel": self._panel.save(name)}

    @classmethod
    def restore(
        cls, saved: Mapping[str, Any], tasks: Sequence[str], solver: Callable[[str], S]
    ) -> "Practice[S]":
        """The inverse of `save`."""
        line = Line.restore(saved["line"], solver)
        practice = cls(line.incumbent, tasks)
        practice._line, practice._panel = line, Panel.restore(saved["panel"], solver)
        return practice


class _Session(Generic[S]):
    def __init__(
        self, line: Line[S], panel: Panel[S], rig: Rig[S], tasks: Sequence[str], seed: int
    ) -> None:
        self.line, self.panel, self.rig, self.tasks, self.seed = line, panel, rig, tasks, seed
        self.field = policy.Field(len(tasks), capacity(tasks, rig.sizes), line.tried)
        self.lineup, self.tracer = Lineup(panel, rig, tasks, seed), Tracer(rig)
        self.dry, self.failures = False, 0
        self.latest: list[Trial[S]] = []  # the newest proposal on this line, on trial or not

    def play(self) -> None:
        self._take_up()
        confirm(self.line, self.rig, self.tasks, self.seed, SECOND_OPINION * self.field.wariness)
        urgency: Mapping[Trial[S], float] = {}
        while True:
            price, left = self._recruit()
            if not self.panel.trials or left < 2:
                break
            self._run(self.lineup.next(self.line.solver, urgency, price, left))
            buying = not self.dry and left >= price + 2 * policy.FEWEST_RUNS
            in_evidence = price / self.lineup.runs_per_evidence.value
            review = policy.review(self.panel, self.field, in_evidence if buying else None)
            self._settle(review.fates)
            urgency = review.urgency
        self._settle(policy.review(self.panel, self.field, last=True).fates, last=True)
        for standing in self.panel.standings("near miss"):
            self.rig.observe(standing)
        confirm(self.line, self.rig, self.tasks, self.seed)
        if self.field.wariness < 1:  # on a plateau, it would only be one more chance for luck
            last_look(self.line, self.rig, self.tasks, self.seed)

    def _take_up(self) -> None:
        """Carry on with the trials that the last round left."""
        self.panel.age()
        if self.rig.merge:
            self._end(self._rebase(self.panel.trials))
        else:
            self._end(dict.fromkeys(self.panel.trials[1:], "conflicted"))
        for count, trial in enumerate(self.panel.trials):
            self._meet(trial, self.panel.trials[:count])

    def _recruit(self) -> tuple[float, float]:
        """Fill the free places. Returns the price of a proposal, and the runs then left."""
        rig, panel = self.rig, self.panel
        new: list[Trial[S]] = []
        unvetted: list[S] = []  # they gather until they can fill the workers
        held, self.failures = None, 0
        while True:
            price, left = rig.price(), rig.runs_left() - len(unvetted)
            places = policy.width(panel, price, left) if self._mixing else 1
            full = len(panel.trials) + len(new) + len(unvetted) >= places
            done = self.dry or full or left < price + 2 * policy.FEWEST_RUNS
            if done and not unvetted:
                break
            if not done:
                held = held or panel.standings("on trial")
                unvetted += self._buy(held, [*(trial.proposal for trial in new), *unvetted])
            if done or len(unvetted) >= rig.workers:
                self._admit(rig.vet(unvetted), new)
                unvetted = []
        if new:
            panel.add(new)
            self.line.tried += len(new)
        return price, left

    def _buy(self, on_trial: list[Standing[S]], coming: Sequence[S]) -> list[S]:
        """One proposal, or none."""
        waiting = [Standing(proposal, "on trial", 0.0, 0.0, 0.0, 0) for proposal in coming]
        try:
            proposal = self.rig.propose(self.line.solver, on_trial + waiting)
        except RanDry:
            self.dry = True
            return []
        self.failures = self.failures + 1 if proposal is None else 0
        self.dry = self.failures >= PATIENCE
        return [] if proposal is None else [proposal]

    def _admit(self, proposals: Sequence[S], new: list[Trial[S]]) -> None:
        for proposal in proposals:
            trial = Trial(proposal, proposal)
            self._meet(trial, self.panel.trials + new or self.latest)
            new.append(trial)
            self.latest = [trial]

    @property
    def _mixing(self) -> bool:
        return self.rig.mix and self.rig.merge is not None

    def _meet(self, trial: Trial[S], others: Sequence[Trial[S]]) -> None:
        """Find out which of the others it conflicts with."""
        if not (self.rig.mix and self.rig.merge):
            return
        for other in others:
            conflict = self.rig.merge(trial.alone, other.proposal) is None
            self.panel.conflict.add(conflict, 1)
            if conflict:
                trial.rivals.add(other)
                other.rivals.add(trial)

    def _run(self, heats: Sequence[Heat[S]]) -> None:
        jobs = [Job(mix.solver, heat.task, heat.seed) for heat in heats for mix in heat.mixes]
        outcomes = iter(self.rig.measure(jobs))
        results = [(heat, [next(outcomes) for _ in heat.mixes]) for heat in heats]
        sound, culprits = self.tracer.sift(self.line.solver, results)
        self.panel.record(sound)
        self._end(culprits)

    def _settle(self, fates: Mapping[Trial[S], Fate], last: bool = False) -> None:
        bulk, line = self.rig.bulk, self.line.solver
        fates = {
            trial: "folded" if fate == "no effect" and bulk(trial.alone) < bulk(line) else fate
            for trial, fate in fates.items()
        }
        self._end({trial: fate for trial, fate in fates.items() if fate != "folded"})
        for trial in fates:
            if trial in self.panel.trials and (last or not self._outranked(trial)):
                self._fold(trial)

    def _outranked(self, trial: Trial[S]) -> bool:
        """Folding it now would end the trial of a rival that looks better."""
        gain = dict(zip(self.panel.trials, self.panel.score.gain.tolist(), strict=True))
        return any(gain.get(rival, 0) > max(gain[trial], 0) for rival in trial.rivals)

    def _fold(self, trial: Trial[S]) -> None:
        panel = self.panel
        standing, chaotic = panel.standing(trial, "folded"), panel.score.noise.diversity.value < 0.3
        standing = self._checked(trial, standing)
        if standing.fate == "dropped":
            self.rig.observe(standing)
            panel.remove([trial])
            return
        self.line.fold(trial.alone, Fold(standing, trial.retried), panel.paired_sd(trial), chaotic)
        self.rig.observe(standing)
        self.latest = []
        self._end(self._rebase([other for other in panel.trials if other is not trial]), trial)

    def _checked(self, trial: Trial[S], standing: Standing[S]) -> Standing[S]:
        """Large effects often fail to add up, and a few runs alone are enough to show it."""
        large = standing.gain > LARGE * self.panel.paired_sd(trial) > 0
        if not (self._mixing and large and self.rig.runs_left() >= 2 * BATCH):
            return standing
        gain = follow(self.lineup.alone(self.line.solver, trial), self.rig.measure)[1].gain
        if gain > standing.gain / 2:
            return standing
        return replace(standing, gain=gain, fate="folded" if gain > 0 else "dropped")

    def _rebase(self, trials: Sequence[Trial[S]]) -> dict[Trial[S], Fate]:
        """Put each on the line as it is now. Returns those that no longer fit."""
        lost: dict[Trial[S], Fate] = {}
        for trial in trials:
            merged = self.rig.merge(self.line.solver, trial.proposal) if self.rig.merge else None
            if merged is None:
                lost[trial] = "conflicted"
            else:
                trial.alone = merged
        return lost

    def _end(self, fates: Mapping[Trial[S], Fate], folded: Trial[S] | None = None) -> None:
        for trial, fate in fates.items():
            self.rig.observe(self.panel.standing(trial, fate))
        self.panel.remove([*fates, folded] if folded else [*fates], folded)
