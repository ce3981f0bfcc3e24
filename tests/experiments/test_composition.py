import pytest

from rsi.experiments.composition.examiner import answer_in
from tests.experiments.parts import edit, run, stages
from tests.experiments.planners import Planner, anything_new, search, stretches
from tests.scripted_model import Fault, Say

NAME = "composition"
SMALL = {"families": ["vault", "ferry", "airlock"], "gate": {"pairs": 2}}


def conduct(toy, server, **keys):
    toy.rsi("experiment", "new", NAME)
    edit(toy, NAME, models={"embedded": None, "m": server.settings()}, **{"reasoning": True} | keys)
    toy.rsi("experiment", "freeze", NAME)
    return run(toy, NAME)


def table(result, title):
    [section] = [each for each in stages(result)[-1]["sections"] if each["title"] == title]
    return {row[0]: row[1:] for row in section["rows"]}


def loss(result):
    return result["findings"][0]["summary"]["effect"]


def test_a_searcher_loses_nothing_and_rejects_the_claim(toy, serve):
    result = conduct(toy, server := serve(Planner(search)))
    assert (result["verdict"], loss(result)) == ("REJECTED", 0)
    assert table(result, "Pass rates")["m"] == ["24 of 24"] * 4
    assert table(result, "Probes")["m"] == ["8 of 8"] * 6
    assert stages(result)[1]["calls"] == result["versions"][0]["plan"]["full"]["calls"]
    for seen in server.requests:
        assert "tools" not in seen.body
        assert [message["role"] for message in seen.body["messages"]] == ["system", "user"]


def test_a_copier_that_knows_the_rules_supports_the_claim(toy, serve):
    result = conduct(toy, serve(Planner(stretches)), **SMALL)
    assert (result["verdict"], loss(result)) == ("SUPPORTED", 1)
    rates, audit = table(result, "Pass rates"), table(result, "Audit")
    assert rates["m"] == ["9 of 9", "9 of 9", "9 of 9", "0 of 9"]
    assert rates["copy baseline"][::3] == ["9 of 9", "0 of 9"]
    assert audit["familiar"][:3] == audit["withheld"][:3]
    assert "| m | withheld | goal 9 |" in toy.rsi("experiment", "show", NAME).stdout


@pytest.mark.parametrize("ideas", [search, stretches])
def test_no_loss_is_put_down_to_composition_for_one_that_misreads_a_rule(toy, serve, ideas):
    result = conduct(toy, serve(Planner(ideas, reads_never=False)), **SMALL)
    assert result["verdict"] == "INCONCLUSIVE"
    assert "passed 15 of 18 probes, against 90% needed" in result["reason"]
    assert table(result, "Probes")["m"] == ["3 of 3"] * 3 + ["0 of 3"] + ["3 of 3"] * 2


def test_a_reversed_result_is_reported_like_any_other(toy, serve):
    result = conduct(toy, serve(Planner(anything_new)), **SMALL, full={"instances": 1})
    assert (result["verdict"], loss(result)) == ("REJECTED", -1)


def test_a_constant_answer_passes_no_probe_and_a_cut_off_reply_is_a_failure(toy, serve):
    server = serve(lambda seen: "yes" if "Does this" in seen.prompt else Say("Hm", "length"))
    result = conduct(toy, server, **SMALL, full={"instances": 1}, reasoning=False)
    assert "passed 0 of 18 probes" in result["reason"]
    assert table(result, "Failures")["m"] == ["withheld", "cut-off 3"]


def test_a_prompt_that_the_model_cannot_take_forms_no_pair(toy, serve):
    result = conduct(toy, serve([Fault(400, "too long", "context_length_exceeded")]), **SMALL)
    assert result["verdict"] == "INCONCLUSIVE-STOPPED"
    assert "no measurable pair was formed" in result["reason"]


def test_three_models_plan_288_calls_and_the_probes(toy):
    toy.rsi("experiment", "new", NAME)
    edit(toy, NAME, models={name: {"kind": "local", "model": f"owner/{name}"} for name in "ab"})
    probes = 3 * 8 * 6 * 2
    assert f"Full run     {288 + probes} model" in toy.rsi("experiment", "freeze", NAME).stdout
    edit(toy, NAME, families=["vault", "vault"])
    assert "families: list some of" in toy.rsi("experiment", "run", NAME, status=2).stderr


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("ANSWER: a\nNo, wait.\nAnswer: `b, c`.\nGood luck!", "b, c"),
        ('ANSWER:\n["b", "c"]', "b, c"),
        (" b, c\n", "b, c"),
        ("ANSWER:", ""),
        ("First b.\nThen c.", None),
    ],
)
def test_the_answer_is_what_follows_the_last_marker(reply, answer):
    assert answer_in(reply) == answer
