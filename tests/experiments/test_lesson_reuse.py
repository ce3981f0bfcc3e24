import hashlib
import json
import re

import pytest

from rsi.experiments.lesson_reuse.corpus import FAMILIES, generate
from tests.experiments.parts import CALL_USD, PAID, Agent, edit, lessons, run, stages
from tests.scripted_model import Fault

UNIT_CALLS = 19  # three tasks of six replies, and the distilling turn


def report(toy):
    return (toy.root / "results/experiments/lesson-reuse.md").read_text()


def test_an_agent_that_profits_by_its_lesson_supports_the_claim_on_fresh_instances(toy, serve):
    lessons(toy, server := serve(Agent()), workers=2)
    result = run(toy)
    pilot, full = stages(result)
    [finding] = result["findings"]
    assert result["verdict"] == finding["verdict"] == "SUPPORTED"
    assert finding["summary"]["effect"] == pytest.approx(1 - 6 / 21)
    assert (finding["summary"]["pairs"], finding["summary"]["p"]) == (10, pytest.approx(2 / 2**10))
    seeds = [{each["unit"]["seed"] for each in stage["observations"]} for stage in (pilot, full)]
    assert (len(seeds[0]), len(seeds[1]), seeds[0] & seeds[1]) == (1, 5, set())
    assert "| agent | 10 | 10 |" in report(toy)
    assert json.loads((toy.root / "results/experiments/lesson-reuse.json").read_text()) == result
    assert run(toy) == result
    assert len(server.requests) == 12 * UNIT_CALLS


def test_an_agent_that_ignores_its_lesson_rejects_the_claim(toy, serve):
    lessons(toy, serve(Agent(heeds=False)), gate={"median_effect": None}, full={"instances": 4})
    result = run(toy)
    assert result["verdict"] == "REJECTED"
    assert result["findings"][0]["summary"]["effect"] == 0


def test_a_lesson_that_is_never_written_is_no_measurable_pair_and_not_no_effect(toy, serve):
    arms = {"mechanical": {"lesson": "mechanical", "secondary": True}}
    lessons(toy, server := serve(Agent(writes=False)), arms=arms)
    result = run(toy)
    written, mechanical = result["findings"]
    assert result["verdict"] == "INCONCLUSIVE-STOPPED"
    assert "no measurable pair was formed (the treatment never arrived in 2" in result["reason"]
    assert (written["summary"], written["undelivered"]) == (None, 2)
    assert mechanical["summary"]["pairs"] == 2
    assert "The tools used, in order: read, answer" in server.requests[-1].prompt
    assert "| agent | 2 | 0 |" in report(toy)


def test_a_lesson_that_the_server_turns_away_was_not_delivered(toy, serve):
    def script(seen):
        too_long = "A lesson from" in seen.prompt
        return Fault(400, "prompt is too long") if too_long else Agent()(seen)

    lessons(toy, serve(script))
    assert run(toy)["findings"][0]["lost"] == {"the treatment never arrived": 2}


def test_a_model_that_fails_the_first_task_is_asked_for_no_lesson(toy, serve):
    lessons(toy, server := serve(["It is 42."]))
    assert run(toy)["findings"][0]["lost"] == {"task A failed": 2}
    assert all("tools" in seen.body for seen in server.requests)


def test_seven_to_eight_and_twice_seven_to_seven_stop_at_the_gate(toy, serve):
    def padding(seen):
        return 1 + ("A lesson from" in seen.prompt and "Start at invoice" in seen.prompt)

    server, families = serve(Agent(padding=padding)), ["invoices", "recipes", "tickets"]
    lessons(toy, server, PAID, families=families, pilot={"usd": 1}, full={"usd": 4})
    result = run(toy)
    [pilot] = stages(result)
    values = [each["value"] for each in pilot["observations"] if each["value"]]
    summary = result["findings"][0]["summary"]
    assert values == [7, 8, 7, 7, 7, 7]
    assert (summary["pairs"], summary["median"], summary["p"]) == (3, 0, 1)
    assert result["verdict"] == "INCONCLUSIVE-STOPPED"
    assert "a median of 0%, against 40% needed" in result["reason"]
    assert result["usd"] == pytest.approx(3 * UNIT_CALLS * CALL_USD)
    assert toy.count("experiment_calls", "stage = 'full'") == 0


def test_with_no_spend_authorised_no_paid_call_is_made(toy, serve):
    frozen = lessons(toy, server := serve(Agent()), PAID)
    assert "no paid call will be made" in " ".join(frozen.stdout.split())
    result = run(toy)
    assert (result["verdict"], server.requests) == ("INCONCLUSIVE-STOPPED", [])
    assert "[pilot] usd = 0 is reached" in result["reason"]


def test_more_money_resumes_a_capped_stage_and_spend_adds_up_across_amendments(toy, serve):
    def amended(**keys):
        edit(toy, "lesson-reuse", **keys)
        toy.rsi("experiment", "amend", "lesson-reuse", "--reason", "More")
        return run(toy)

    lessons(toy, server := serve(Agent()), PAID, pilot={"usd": 0.012})
    capped = run(toy)
    assert 0 < capped["usd"] <= 0.012
    assert stages(capped)[0]["done"] == 0

    piloted = amended(pilot={"usd": 0.045})
    assert len(server.requests) == 2 * UNIT_CALLS
    assert "the full run costs $0.19, against $0.00 authorised" in piloted["reason"]

    changed = amended(smallest_effect=0.3)
    assert "[pilot] usd = 0.045 is reached" in changed["reason"]
    assert 2 * UNIT_CALLS * CALL_USD < changed["usd"] <= 0.045
    assert [version["series"] for version in changed["versions"]] == [0, 0, 2]


def test_the_gate_holds_the_pilot_to_its_cost_for_a_pair(toy, serve):
    money = {"pilot": {"usd": 1}, "full": {"usd": 1}, "gate": {"usd_per_pair": 0.01}}
    lessons(toy, serve(Agent()), PAID, **money)
    assert "$0.019 a pair, against $0.01 allowed" in run(toy)["reason"]


def test_the_workspaces_caps_hold_too(toy, serve):
    toy.configure(budget={"usd_total": 0.006})
    lessons(toy, serve(Agent()), PAID, pilot={"usd": 1})
    result = run(toy)
    assert "usd_total = 0.006 is reached" in result["reason"]
    assert 0 < result["usd"] == toy.record["usd"] <= 0.006


def test_an_outage_is_no_evidence_and_resuming_pays_for_nothing_twice(toy, serve):
    def script(seen):
        first_distilling_turn = len(server.requests) == 7
        return Fault(401) if first_distilling_turn else Agent()(seen)

    lessons(toy, server := serve(script), gate={"median_effect": 0.9})
    assert "HTTP 401" in toy.rsi("experiment", "run", "lesson-reuse", status=1).stderr
    assert toy.json("experiment", "show", "lesson-reuse")["verdict"] is None
    [finding] = run(toy)["findings"]
    assert (finding["summary"]["pairs"], finding["lost"]) == (2, {})
    assert len(server.requests) == 2 * UNIT_CALLS + 1

    toy.rows("DELETE FROM transcripts")  # as pruning does
    lines = toy.rsi("experiment", "show", "lesson-reuse", "--calls").stdout.splitlines()
    calls = [json.loads(line) for line in lines]
    assert [json.loads(call["request"]) for call in calls] == [s.body for s in server.requests]
    assert calls[0]["reply_sha256"] == hashlib.sha256(calls[0]["reply"].encode()).hexdigest()
    assert calls[0]["usage"]["input"] == 990


def test_the_stop_flag_ends_a_run_that_then_resumes(toy, serve):
    def script(seen):
        if len(server.requests) == 3:
            flag.touch()
        return Agent()(seen)

    flag = toy.root / "flags/STOP"
    lessons(toy, server := serve(script), gate={"median_effect": 0.9})
    toy.rsi("experiment", "run", "lesson-reuse", status=1)
    assert "flags/STOP" in toy.rsi("experiment", "run", "lesson-reuse", status=2).stderr
    flag.unlink()
    assert run(toy)["findings"][0]["summary"]["pairs"] == 2
    assert len(server.requests) <= 2 * UNIT_CALLS + 1  # the one in flight is lost


def test_the_shipped_manifest_freezes_as_it_is(toy):
    toy.rsi("experiment", "new", "lesson-reuse")
    assert "model calls planned" in toy.rsi("experiment", "freeze", "lesson-reuse").stdout


@pytest.mark.parametrize("family", FAMILIES)
def test_every_answer_is_five_reads_away_and_the_tasks_share_only_their_folders(family):
    for seed in range(20):
        corpus = generate(family, seed)
        routes = []
        for errand in corpus.first, corpus.second:
            paths = [(re.search(r"Start at \w+ (\w+)", errand.question)[1], ())]
            for _ in range(5):
                assert not any(errand.accepts(record) for record, _ in paths)
                paths = [
                    (text.split()[-1], (*route, path))
                    for record, route in paths
                    for path, text in corpus.files.items()
                    if path.endswith(f"/{record}") and ": its " in text
                ]
            [(answer, route)] = paths
            assert errand.accepts(answer)
            routes.append([path.split("/") for path in route])
        assert all(a[0] == b[0] and a[1] != b[1] for a, b in zip(*routes, strict=True))
