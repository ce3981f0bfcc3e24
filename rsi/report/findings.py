"""An overview in sentences. They hold no outside text; commands stand between backticks."""

from rsi.report import words
from rsi.report.calibration import Calibration
from rsi.report.overview import Overview
from rsi.report.stall import Stall
from rsi.report.trends import FEWEST_KEEPS, FEWEST_READINGS, Decay, Pace
from rsi.store.record import Resolution
from rsi.text import counted, signed, span, unsigned

_LISTED = 8
_FEWEST_FORECASTS = 10
_PACES = {
    "too early": f"Too early to say if improvement compounds: that takes {FEWEST_KEEPS} keeps.",
    "steady": "Nothing here shows compounding; chance explains the ups and downs.",
    "compounding": "Improvement is compounding: keeps come sooner, beyond chance, and a round "
    "gains more than it did.",
    "slowing": "Improvement is slowing: keeps have grown rarer, beyond chance.",
}
_SETBACKS = {
    "failed": "It failed; `rsi show r{}` says why.",
    "waiting": "Its candidate waits for a verdict; the limits under `[budget]` left no room.",
    "held": "Its candidate passed, and is held back until `rsi flag NO_KEEP off`.",
}


def headline(found: Overview) -> str:
    tag, total = found.incumbent.tag, found.total
    if not found.incumbent.parent:
        return "No improvement yet" if found.last_round else "No rounds yet"
    if total is None or total.interval is None:
        return f"{tag} is the incumbent"
    if total.interval[0] > 0:
        return f"{tag} is better than v0"
    if total.interval[1] < 0:
        return f"{tag} scores lower than v0"
    if found.cheaper_keeps and total.cost_ratio and total.cost_ratio < 1:
        return f"{tag} is cheaper than v0, with no clear change in score"
    return f"{tag} scores no clear gain over v0"


def gain(found: Overview) -> str:
    tag, total = found.incumbent.tag, found.total
    if not found.last_round:
        return "`rsi check` tries the set-up, and `rsi run` plays the first round."
    if not found.incumbent.parent:
        return "The starting solver, v0, is still the incumbent."
    if total is None:
        return f"Its gain over v0 is not measured; `rsi rescore v0 {tag}` does it."
    cost = f" at {total.cost_ratio:.0%} of the cost" if total.cost_ratio else ""
    return (
        f"{signed(total.gain)} a task over v0 ({span(total.interval, total.level)}){cost}, "
        f"measured on {counted(total.instances, 'fresh instance')}."
    )


def spend(found: Overview) -> str:
    spent, rounds = found.spend, sum(found.outcomes.values())
    lately = f" ({words.usd(spent.usd_last_day)} in the last day of work)" if spent.usd else ""
    return (
        f"{words.usd(spent.usd)}{lately}, {counted(spent.runs, 'run')} and "
        f"{words.duration(spent.seconds)} over {counted(rounds, 'round')}."
    )


def gate(resolution: Resolution | None) -> str:
    if resolution is None:
        return "The noise is not measured yet; that takes a whole reading."
    if not resolution.mde:
        return "Runs show no noise, so any gain is detectable."
    first, second = resolution.mde, resolution.second_mde
    again = f" ({signed(second)} at the second look)" if second else ""
    saving = resolution.saving_mde
    cheaper = f", and a saving of {saving:.0%}" if saving and saving < 1 else ""
    noise = unsigned(resolution.run_sd)
    return (
        f"At a run sd of {noise} the gate detects {signed(first)}{again}{cheaper}. "
        "Smaller gains mostly go unseen, unless pairing on instances cuts the noise."
    )


def pace(found: Pace) -> str:
    if not (counts := found.decided_per_keep):
        return f"No keep of a proposal yet, after {counted(found.decided_since, 'decided round')}."
    listed = words.latest([str(count) for count in counts], _LISTED)
    since = f"; {found.decided_since} since" if found.decided_since else ""
    return f"Decided rounds per keep: {listed}{since}. {_PACES[found.finding]}"


def autonomy(found: Overview) -> str:
    tags = found.unassisted
    if len(tags) == found.keeps:
        return "No keep had help from the operator."
    which = f" ({words.latest(tags, _LISTED)})" if tags else ""
    return f"{len(tags)} of {counted(found.keeps, 'keep')} had no help from the operator{which}."


def decay(found: Decay, tag: str) -> str:
    readings = counted(found.readings, "reading")
    if found.finding == "too early":
        return f"{tag} has {readings}; telling decay from noise takes {FEWEST_READINGS}."
    if found.finding == "level":
        return f"No fall in {readings} of {tag}."
    fall = f"{tag} reads {unsigned(found.fall)} lower since round {found.since}"
    if found.finding == "noise":
        return f"Only noise: {fall}, which chance explains in {readings}."
    return f"Decay: {fall}, which is more than chance explains."


def forecasts(found: Calibration) -> str:
    few = ", too few to judge" if found.forecasts < _FEWEST_FORECASTS else ""
    return (
        f"Brier score {found.brier:.2f} (a coin scores 0.25) over "
        f"{counted(found.forecasts, 'forecast')}{few}. Expected {found.chance:.0%} to pass, and "
        f"{found.kept:.0%} did; claimed {signed(found.claimed)}, measured {signed(found.measured)}."
    )


def stalled(found: Stall) -> str:
    return f"{found.rounds:,} rounds without a keep, {found.cause}: {found.evidence}."


def needs(found: Overview) -> dict[str, str]:
    """What the operator should attend to, by label."""
    needs, last = {}, found.last_round
    if found.stall:
        needs["Stalled"] = f"{stalled(found.stall)} {found.stall.advice}."
    elif last and last.outcome in _SETBACKS:
        needs[f"Round {last.number}"] = _SETBACKS[last.outcome].format(last.number)
    elif last and last.cap:
        needs[f"Round {last.number}"] = "It reached a spend cap; the caps are under `[budget]`."
    elif last and last.outcome == "not-ready" and not last.proposals:
        needs[f"Round {last.number}"] = "It had no room for a proposal; raise the `[budget]`."
    if found.decay.finding == "decay":
        needs["Decay"] = (
            f"The files of {found.incumbent.tag} are the same, so look at the machine, its model "
            f"or its data. `rsi rescore {found.incumbent.tag}` scores it again."
        )
    return needs


def standing(found: Overview) -> dict[str, str]:
    """By label; only those that there is something to say about."""
    if not found.last_round:
        return {}
    return {
        "Spend": spend(found),
        "Gate": gate(found.resolution),
        "Pace": pace(found.pace),
        **({"Unassisted": autonomy(found)} if found.keeps else {}),
        "Readings": decay(found.decay, found.incumbent.tag),
        **{f"The {by}'s odds": forecasts(each) for by, each in found.calibration.items()},
    }
