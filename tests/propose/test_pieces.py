import pytest

from rsi.errors import UsageError
from rsi.models.chat import Reply
from rsi.propose.connect import ModelProposer
from rsi.propose.formulas import formulas_of
from rsi.propose.proposer import Attempt, Draft
from rsi.settings.proposer import ProposerSettings
from rsi.tasks.templates import TEMPLATES
from tests.propose.parts import MARKED, PLAIN, brief_of, failure_of, scripted, text_of, tree_of

LOOSE = MARKED.replace("return 0", "age += 1\n    return age").replace(
    "return length", "length += 1\n    return length"
)


class Small:
    """Gives several replies at once, as the embedded model does. The last batch repeats."""

    name = "small"

    def __init__(self, *batches):
        self.batches, self.requests = batches, []

    def complete(self, request):
        self.requests.append(request)
        return Reply(tuple(self.batches[min(len(self.requests), len(self.batches)) - 1]))


def embedded(*batches):
    model = Small(*batches)
    return ModelProposer(model, ProposerSettings()), model.requests


def test_formulas_are_asked_for_eight_at_once_through_the_return():
    proposer, requests = embedded([" length / slack"])
    draft = proposer.propose(tree_of(MARKED), brief_of())
    assert draft == Draft(
        tree_of(MARKED.replace("return length", "return length / slack")),
        "cost: return length / slack",
    )
    [request] = requests
    assert request.prefill.endswith("def cost(length, slack):\n    return")
    assert (request.choices, "\n" in request.stop) == (8, True)
    prompt = request.messages[0].content
    assert all(text in prompt for text in ("Order the jobs.", "lowest goes first", "return length"))
    assert "urgency" not in prompt


def test_a_batch_is_handed_out_on_the_parent_of_the_moment_then_the_next_formula_is_asked_for():
    proposer, requests = embedded(["-slack", "slack * math.e"], ["age"])
    proposer.propose(tree_of(MARKED), brief_of())
    later = ("import os\n" + MARKED).replace("return 0", "return -age").replace("\n", "\r\n")
    second = proposer.propose(tree_of(later), brief_of())
    assert text_of(second.tree) == later.replace("return length", "return slack * math.e")
    assert len(requests) == 1
    assert proposer.propose(tree_of(MARKED), brief_of()).summary == "urgency: return age"


def test_a_draft_says_how_many_more_its_batch_has_paid_for():
    proposer, _ = embedded(["-slack", "slack * 2", "slack * 2", "slack / 3"])
    drafts = [proposer.propose(tree_of(MARKED), brief_of()) for _ in range(3)]
    assert [draft.in_hand for draft in drafts] == [2, 1, 0]


def test_formulas_that_cannot_help_are_dropped_for_free():
    useless = ["(length", "age", "math.nope(slack)", "open(slack)", "7", "length", "slack; 1"]
    repeats = ["(slack+1)", "slack + 2", "slack + 3", "(yield slack)", "cost(slack, 1)"]
    last = "sum(x for x in (length, slack))"
    proposer, requests = embedded(["slack + 1  # tight", *useless, *repeats, last])
    tried = [Attempt(f"urgency: return {n} * age", "dropped") for n in (2, 3)]
    tried.append(Attempt("cost: return slack + 3", "dropped"))
    brief = brief_of(on_trial=["cost: return slack + 2"], tried=tried)
    summaries = [proposer.propose(tree_of(MARKED), brief).summary for _ in range(2)]
    assert summaries[0] == "cost: return slack + 1"
    assert summaries[1].startswith("cost: return sum(")
    assert len(requests) == 1


def test_a_new_round_starts_with_the_formula_that_was_tried_least():
    proposer, _ = embedded(["age"])
    brief = brief_of(tried=[Attempt("cost: return slack", "dropped")])
    assert proposer.propose(tree_of(MARKED), brief).summary == "urgency: return age"


def test_a_model_with_nothing_usable_fails_after_a_few_batches():
    proposer, requests = embedded(["nonsense"])
    assert "unknown name" in failure_of(proposer.propose, tree_of(MARKED), brief_of()).detail
    assert len(requests) == 3


def test_a_crashed_formula_is_repaired_with_its_error():
    proposer, requests = embedded(["1 / slack"], ["1 / slack", "length", "1 / (slack + 1)"])
    draft = proposer.propose(tree_of(MARKED), brief_of())
    mended = proposer.repair(tree_of(MARKED), draft, "ZeroDivisionError", brief_of())
    assert text_of(mended.tree) == MARKED.replace("return length", "return 1 / (slack + 1)")
    assert "ZeroDivisionError" in requests[1].messages[0].content


@pytest.mark.parametrize(
    "reply",
    [
        "return -slack",
        "`-slack`",
        "Use `return -slack` here.",
        "<think>return 1</think>```python\r\ndef cost(length, slack):\r\n    return -slack\r\n```",
    ],
)
def test_a_server_without_prefill_can_write_formulas(reply):
    with scripted([reply], edits="formulas") as (proposer, _):
        assert proposer.propose(tree_of(MARKED), brief_of()).summary == "cost: return -slack"


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_region_of_a_template_is_a_formula(name):
    solver = TEMPLATES[name].solver()
    assert len(formulas_of(solver, ["*"])) == text_of(solver).count("rsi:begin") > 0


def test_with_no_formula_the_embedded_model_rewrites_each_region_in_turn():
    proposer, _ = embedded(["if age:\n    return 2\nreturn 1"], ["return slack"])
    first, second = (proposer.propose(tree_of(LOOSE), brief_of()) for _ in range(2))
    assert text_of(first.tree) == LOOSE.replace(
        "age += 1\n    return age", "if age:\n        return 2\n    return 1"
    )
    assert second.summary == "cost: return slack"


def test_a_region_is_taken_from_between_its_markers_if_the_reply_has_them():
    wanted = LOOSE.replace("age += 1", "age += 2")
    with scripted([f"```python\n{wanted}```"], edits="regions") as (proposer, _):
        assert text_of(proposer.propose(tree_of(LOOSE), brief_of()).tree) == wanted


def test_with_no_region_it_rewrites_a_function_and_its_usage_example_is_dropped():
    proposer, requests = embedded(["x):\n    return abs(x)\n\nx = 3\nprint(weight(x))"])
    draft = proposer.propose(tree_of(PLAIN), brief_of())
    assert requests[0].prefill == "```python\ndef weight("
    old = "if x > 0:\n        return x\n    return 0"
    assert text_of(draft.tree) == PLAIN.replace(old, "return abs(x)")


def test_a_method_keeps_its_place_and_decorator():
    source = "class A:\n    @staticmethod\n    def solve(x):\n        return x\n"
    reply = "```python\n@staticmethod\ndef solve(x):\n    return -x\n```"
    with scripted([reply], edits="functions") as (proposer, _):
        draft = proposer.propose(tree_of(source), brief_of())
    assert text_of(draft.tree) == source.replace("return x", "return -x")


def test_a_crashed_function_is_the_one_repaired():
    draft = Draft(tree_of(PLAIN.replace("math.pi", "math.E")), "Use e")
    proposer, requests = embedded(["instance):\n    return weight(instance) + math.e"])
    mended = proposer.repair(tree_of(PLAIN), draft, "no attribute E", brief_of())
    assert text_of(mended.tree) == PLAIN.replace("math.pi", "math.e")
    assert "no attribute E" in requests[0].messages[0].content


def test_a_small_file_with_no_function_is_rewritten_whole():
    proposer, _ = embedded(["echo 2"])
    draft = proposer.propose(tree_of({"README.md": "Hi\n", "run.sh": "echo 1\n"}), brief_of())
    assert text_of(draft.tree, "run.sh") == "echo 2\n"


def test_a_prompt_file_is_rewritten_whole():
    proposer, _ = embedded(["Think first."])
    tree = tree_of({"solve.py": PLAIN, "prompt.md": "Answer.\n"})
    draft = proposer.propose(tree, brief_of(editable=("prompt.md",)))
    assert text_of(draft.tree, "prompt.md") == "Think first.\n"


def test_a_region_too_long_for_the_embedded_model_is_taken_a_function_at_a_time():
    source = f"# EVOLVE-BLOCK-START\n{PLAIN}{'X = 1' + chr(10) * 3000}# EVOLVE-BLOCK-END\n"
    proposer, _ = embedded(["x):\n    return abs(x)"])
    assert "return abs(x)" in text_of(proposer.propose(tree_of(source), brief_of()).tree)


def test_a_solver_with_nothing_that_fits_names_the_fix():
    proposer, requests = embedded(["x"])
    with pytest.raises(UsageError, match="rsi:begin"):
        proposer.propose(tree_of("def solve(x):\n" + "    x += 1\n" * 900), brief_of())
    assert not requests


@pytest.mark.parametrize("edits", ["regions", "formulas"])
def test_a_form_that_the_solver_lacks_names_the_fix(edits):
    with scripted(["x"], edits=edits) as (proposer, _), pytest.raises(UsageError, match="remove"):
        proposer.propose(tree_of(PLAIN), brief_of())
