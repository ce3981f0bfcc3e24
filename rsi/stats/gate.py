"""The gate: is this candidate smarter than the incumbent, or as good and cheaper?"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

from rsi.stats import cheaper, drift, guards
from rsi.stats.duel import Account, Duel
from rsi.stats.plan import Plan, S
from rsi.stats.pool import Readings
from rsi.stats.rule import LEAST_SAVING, Rule
from rsi.stats.sequential import Finding, sequential, top_up
from rsi.stats.two_look import two_look
from rsi.stats.verdict import Kind, Look, Terms, Verdict
from rsi.text import counted, signed, unsigned


class Expected(Protocol):
    """What practice says of the candidate. It steers the spending, and is never evidence."""

    @property
    def gain(self) -> float: ...
    @property
    def saving(self) -> float | None: ...  # a share of the incumbent's cost
    @property
    def paired_sd(self) -> float | None: ...  # of the two solvers' difference on one instance


def gate(
    candidate: S,
    pool: Readings[S],
    rule: Rule,
    seed: int,
    *,
    older: Sequence[str] = (),
    best: S | None = None,
    expected: Expected | None = None,
    budget: int | None = None,
    observe: Callable[[Look], None] | None = None,
) -> Plan[S, Verdict]:
    """Decide on a candidate in at most `budget` runs, which default to `rule.most_runs`.

    `best` is the best generation so far, where cheaper keeps have followed it. The incumbent's
    hidden runs made here join the pool as one reading. A budget too small for a decision gives
    the stage "budget", which is neither a keep nor a refusal.
    """
    budget = rule.most_runs(len(pool.tasks), len(older)) if budget is None else int(budget)
    claim = () if expected is None else (expected.gain, expected.saving, expected.paired_sd)
    terms = Terms(seed, budget, *claim)
    reserve = guards.older_reserve(len(older))
    account: Account[S] = Account(budget - reserve, seed, observe)
    duel = Duel(candidate, pool, account)
    if rule.name == "sequential":
        yield from drift.settle(duel, pool)
    if (yield from top_up(duel)):
        verdict = yield from _weigh(duel, rule, best, terms)
    else:
        reason = f"a budget of {counted(budget, 'run')} is too small for a screen"
        verdict = Verdict(False, None, 0.0, 0.0, (0.0, 0.0), None, reason, "budget", 0)
    if verdict.kept:
        objection = guards.over_ceiling(duel, rule)
        objection = objection or (yield from guards.collapse(duel))
        account.budget += reserve
        if objection := objection or (yield from guards.older_loss(duel, older)):
            reason = f"{verdict.reason}, but {objection.reason}"
            verdict = replace(verdict, kept=False, kind=None, reason=reason, stage=objection.stage)
    pool.add(duel.added)
    looks = tuple(account.looks)
    return replace(verdict, runs=account.spent, looks=looks, paired_sd=duel.paired_sd, terms=terms)


def _weigh(duel: Duel[S], rule: Rule, best: S | None, terms: Terms) -> Plan[S, Verdict]:
    claims_saving = (terms.saving or 0) >= LEAST_SAVING
    if rule.name == "two-look":
        smarter = yield from two_look(duel, rule)
    else:
        claimed = 0.0 if claims_saving else terms.gain
        smarter = yield from sequential(duel, rule, claimed, terms.paired_sd)
    met, saving = duel.met, None  # a screen that was cut short has not met every task
    if (claims_saving or cheaper.looks_cheaper(duel)) and not _plainly_worse(duel, rule, smarter):
        saving = yield from cheaper.measure_saving(duel)
    ratio = saving.ratio if saving else None
    saves = saving is not None and saving.clear
    if smarter.passed:
        return _verdict(duel, smarter, met, "both" if saves else "smarter", ratio)
    if not saves:
        doubt = " is no clear gain or saving" if saving else " is no clear gain"
        return _verdict(duel, smarter, met, None, ratio, doubt)

    finding = yield from cheaper.no_worse(duel, rule, "cost")
    margin = cheaper.margin(duel, rule, finding.evidence)
    doubt = "" if finding.passed else f" does not rule out a loss of {unsigned(margin)}"
    if finding.passed and best is not None and not (yield from _holds_up(duel, rule, best)):
        finding = replace(finding, stage="against best")
        doubt = " does not rule out a loss against the best generation"
    verdict = _verdict(duel, finding, duel.met, None if doubt else "cheaper", ratio, doubt)
    return replace(verdict, margin=margin)


def _plainly_worse(duel: Duel[S], rule: Rule, finding: Finding) -> bool:
    if rule.name == "two-look" and finding.stage == "screen":
        return True
    return finding.evidence.interval[1] < -cheaper.margin(duel, rule, finding.evidence)


def _holds_up(duel: Duel[S], rule: Rule, best: S) -> Plan[S, bool]:
    """The same test against the best generation, so that small losses cannot add up."""
    other = Duel(duel.candidate, Readings(best, duel.tasks, sizes=duel.sizes), duel.account)
    if not (yield from other.interleave(duel.tasks * rule.reading_per_task(len(duel.tasks)))):
        return False
    return (yield from cheaper.no_worse(other, rule, "against best")).passed


def _verdict(
    duel: Duel[S],
    finding: Finding,
    met: Sequence[str],
    kind: Kind | None,
    ratio: float | None,
    doubt: str = "",
) -> Verdict:
    evidence = finding.evidence
    reason = f"{signed(evidence.gain)} a task (t {evidence.t:.1f})"
    if ratio is not None:
        reason += f" at {ratio:.0%} of the cost"
    undecided = kind is None and duel.account.starved
    return Verdict(
        kept=kind is not None,
        kind=kind,
        gain=evidence.gain,
        t=evidence.t,
        interval=evidence.interval,
        cost_ratio=ratio,
        reason=reason + (" when the budget ran out" if undecided else doubt),
        stage="budget" if undecided else finding.stage,
        runs=duel.account.spent,
        by_task=dict(zip(met, evidence.by_task.tolist(), strict=True)),
    )
