"""Records written out by hand, for what depends on generations.json alone."""

from datetime import timedelta

from rsi.stats.verdict import Verdict
from rsi.store.record import Candidate, Generation, Odds, Reading, Record, Resolution, Round
from tests.chronicle import START

NOISE = Resolution(run_sd=0.27, standard_error=0.044, mde=0.056, second_mde=0.036)


def quiet(**fields):
    return {"outcome": "not-ready", "proposals": {"dropped": 8}} | fields


def judged(kept, gain=0.07, claimed=0.08, chance=0.5, by="proposer", change="A change", **fields):
    verdict = Verdict(
        kept=kept,
        kind="smarter" if kept else None,
        gain=gain,
        t=gain / NOISE.standard_error,
        interval=(gain - 0.07, gain + 0.07),
        cost_ratio=None,
        reason="",
        stage="first look",
        runs=48,
        by_task=fields.pop("by_task", {}),
    )
    odds = Odds(filed_by=by, pick=change, chance=chance, gain=claimed, saving=0)
    candidate = Candidate(tree="", ref="", changes=[change], odds=odds)
    outcome = "kept" if kept else "rolled-back"
    return quiet(outcome=outcome, verdict=verdict, candidate=candidate) | fields


def record_of(*entries):
    generations, rounds = [Generation(tag="v0", tree="", kind="initial", at=START)], []
    for number, entry in enumerate(entries, 1):
        parent, kept = generations[-1], entry["outcome"] == "kept"
        usual = {
            "number": number,
            "kind": "propose",
            "reason": "a reason",
            "incumbent": parent.tag,
            "generation": parent.next_tag if kept else None,
            "started": START + timedelta(hours=10 * number),
            "seconds": 600,
            "runs": 100,
            "usd": 0.5,
            "interventions": (),
            "resolution": NOISE,
        } | dict.fromkeys(["cap", "candidate", "verdict"])
        rounds.append(round := Round(**usual | entry))
        if kept:
            made = {"tag": parent.next_tag, "parent": parent.tag, "kind": "smarter"}
            made |= {"gain": round.verdict.gain, "unassisted": not round.interventions}
            generations.append(parent.model_copy(update=made))
    return Record(
        incumbent=generations[-1].tag,
        total=None,
        usd=0.5 * len(rounds),
        resolution=NOISE if rounds else None,
        generations=generations,
        rounds=rounds,
    )


def read_as(scores, error=0.05, conditions=None):
    """A generation with these readings."""
    readings = [
        Reading(
            round=place + 1,
            runs=24,
            score=score,
            interval=(score - 1.645 * error, score + 1.645 * error),
            cost_per_task=1,
            wall_s_per_task=1,
            conditions=conditions[place] if conditions else "",
        )
        for place, score in enumerate(scores)
    ]
    return Generation(tag="v0", tree="", kind="initial", at=START, readings=readings)
