"""Tuning, fresh starts, lessons and the discount, over several rounds."""

import pytest

from rsi.loop import lessons
from rsi.loop.odds import discounted, trust
from rsi.loop.search import is_stalled
from rsi.stats.readiness import Claim
from rsi.stats.verdict import Verdict
from rsi.store.record import Candidate, Odds, Record, Round
from tests.loop.agents import READY, in_turn, odds, use_agent
from tests.scripted_model import use
from tests.toy import BETTER, POLISHED, SOLVER, TASKS, WORSE, Toy, change

TUNABLE = SOLVER.replace("AIM = 0.0", "AIM = 0.0  # rsi:tune 0 1")
PEAKED = TASKS.replace('answer["quality"]', '-4 * (answer["quality"] - 0.5) ** 2 + 1')


def round_of(outcome="not-ready", proposals=None, claimed=0.1, measured=None):
    filed = Odds(filed_by="proposer", pick="", chance=0.5, gain=claimed, saving=0)
    judged = measured is not None
    return Round.model_construct(
        number=1,
        outcome=outcome,
        generation="v1" if outcome == "kept" else None,
        proposals={"dropped": 3} if proposals is None else proposals,
        candidate=Candidate(tree="", ref="", changes=(), odds=filed) if judged else None,
        verdict=Verdict(False, None, measured, 0, (0, 0), None, "", "screen", 0)
        if judged
        else None,
    )


def test_at_the_same_score_less_code_is_folded_and_waits_for_a_gain(toy, serve):
    leaner = change("    sum(range(SPIN))", "    pass", "Spin no more")
    longer = change("POLISH = 0.0", "POLISH = 0.0 * 1", "Say it at length")
    toy.use(serve([leaner, longer]))
    toy.configure(budget={"runs_per_round": 200})
    first = toy.play()
    fates = dict(toy.rows("SELECT summary, fate FROM proposals WHERE fingerprint NOT NULL"))
    assert fates == {"Spin no more": "folded", "Say it at length": "no effect"}
    assert (first.outcome, toy.count("runs", "purpose = 'gate'")) == ("not-ready", 0)
    toy.use(serve([BETTER]))
    assert toy.play().candidate.changes == ("Spin no more", "Aim higher")
    assert "range(SPIN)" not in toy.git("show", "v1:solver/solve.py")


def test_marked_constants_are_tuned_with_no_model(tmp_path):
    toy = Toy(tmp_path, TUNABLE, PEAKED)
    nowhere = {"kind": "command", "command": ["false"]}
    toy.configure(proposer=nowhere | {"tune_share": 1}, budget={"runs_per_round": 500})
    round = toy.play()
    assert (round.outcome, round.candidate.method, toy.count("calls")) == ("kept", ("tuner",), 0)
    assert round.candidate.changes[0].startswith("Tune AIM from 0.0 to ")
    assert round.verdict.gain > 0.9  # of 1, which the first step alone does not reach


def test_the_tuner_takes_its_share_and_goes_on_when_the_money_is_gone(tmp_path, serve):
    toy, server = Toy(tmp_path, TUNABLE, PEAKED), serve([WORSE])
    toy.use(server, usd_per_mtok_in=1, usd_per_mtok_out=1)
    toy.configure(budget={"usd_per_round": 0.001})
    round = toy.play()
    assert (round.outcome, server.requests) == ("kept", [])
    assert "usd_per_round" in round.cap


def test_a_stall_is_called_once_in_every_few_idle_rounds():
    idle, empty = round_of(), round_of(proposals={})
    assert [is_stalled([idle] * n, 3) for n in range(7)] == [0, 0, 0, 1, 0, 0, 1]
    assert is_stalled([round_of("kept"), idle, empty, idle, round_of("rolled-back")], 3)
    assert not is_stalled([idle, idle, round_of(proposals={"folded": 1}), idle, idle], 3)


def test_a_stall_brings_a_fresh_context_the_strong_model_and_a_near_miss(toy, serve):
    toy.use(serve([WORSE]), stall_rounds=1)
    toy.play()
    toy.rows("UPDATE proposals SET fate = 'near miss' WHERE number = 1")
    (toy.root / "lessons").mkdir()
    (toy.root / "lessons/mine.md").write_text("Stay on the old road.")
    builds = change("POLISH = -0.3", "POLISH = 0.4", "Turn it round")
    server = serve(lambda seen: builds if "nearly helped" in seen.prompt else BETTER)
    toy.use(server)
    toy.configure(**{"proposer.strong": {"model": "large"}})
    round = toy.play()
    prompts = [request.prompt for request in server.requests]
    assert {request.body["model"] for request in server.requests} == {"large"}
    assert any("Take a different approach" in prompt for prompt in prompts)
    assert not any("old road" in prompt or "The loop so far" in prompt for prompt in prompts)
    assert "Scuff it; Turn it round" in round.candidate.changes
    assert {"fresh start", "near miss", "strong model"} <= set(round.candidate.method)


def test_lessons_are_shown_credited_bounded_and_switched_off(toy, serve, monkeypatch):
    monkeypatch.setattr(lessons, "MOST_KEPT", 1)
    folder = toy.root / "lessons"
    folder.mkdir()
    (folder / "mine.md").write_text("Aim before you polish.")
    toy.use(server := serve([BETTER]))
    assert toy.play().lesson == "loop"
    assert "- Aim before you polish." in server.requests[0].prompt
    assert "Kept as v1" in (folder / "round-0001.md").read_text()
    assert toy.rows("SELECT fate, lessons FROM proposals")[0] == ("kept", '["mine.md"]')

    toy.use(server := serve([POLISHED]))
    toy.play()
    assert "Aim higher: folded" in server.requests[0].prompt
    assert sorted(path.name for path in folder.iterdir()) == ["mine.md", "round-0002.md"]

    (toy.root / "flags").mkdir(exist_ok=True)
    (toy.root / "flags/NO_LESSONS").touch()
    toy.use(server := serve([change("AIM = 0.3", "AIM = 0.6")]))
    round = toy.play()
    assert (round.outcome, round.lesson, len(list(folder.iterdir()))) == ("kept", None, 2)
    assert "polish." not in server.requests[0].prompt


@pytest.mark.parametrize(
    ("history", "believed"),
    [([0.0] * 2, 1), ([0.0] * 3, 0.4), ([0.05] * 8, 0.6), ([0.08] * 8, 1), ([-1.0] * 8, 0.2)],
)
def test_only_a_habit_of_overclaiming_is_discounted(history, believed):
    rounds = tuple(round_of("rolled-back", measured=gain) for gain in history)
    assert trust(Record.model_construct(rounds=rounds)) == pytest.approx(believed)


def test_no_claim_lifts_the_practice_estimate_and_no_modest_one_sinks_it():
    claim = Claim(gain=0.2, error=0.05, saving=0, paired_sd=None)
    gains = [discounted(claim, claimed, 0.5).gain for claimed in (0, 0.2, 0.25, 9)]
    assert gains == pytest.approx([0.1, 0.1, 0.125, 0.15])


def test_ready_guard_holds_back_a_gain_that_it_would_take_from_anyone_else(toy, serve, monkeypatch):
    edit = use("edit_file", path="solve.py", old="AIM = 0.0", new="AIM = 0.1")
    use_agent(toy, serve(in_turn(edit, odds(0.1), READY)))
    with monkeypatch.context() as patch:
        patch.setattr("rsi.loop.odds.trust", lambda record: 0.02)
        round = toy.play()
    assert (round.outcome, toy.count("runs", "purpose = 'gate'")) == ("not-ready", 0)
    assert "overclaims, so 2% of its claim is believed" in round.reason
    assert toy.play().outcome == "kept"
