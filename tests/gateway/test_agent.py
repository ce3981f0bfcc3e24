"""The `agent` template's solver."""

import pytest

from rsi.settings.solver import SolverSettings
from rsi.tasks.templates import starting_solver
from rsi.trees.tree import File
from tests.gateway.parts import PRICES, running, settings_for
from tests.runs.helpers import answer_of
from tests.scripted_model import MemoryAccount

SMALL = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "context_tokens": 512, "max_tokens": 8}
PROBLEM = {"statement": "Add the numbers.", "instance": {"numbers": list(range(100))}}
RIGHT = (
    "Here:\n```python\ndef solve(instance):\n    print(1)\n    return sum(instance['numbers'])\n```"
)


@pytest.mark.parametrize(
    ("first", "complaint"),
    [
        ("I cannot.", "SyntaxError"),
        ("def solve(i): return 1\ndef check(i, a): assert a > 1, 'too small'", "too small"),
        ("import os; os._exit(0)", "without an answer"),
        ("def solve(i): return float('nan')", "not JSON compliant"),
    ],
)
def test_a_program_that_fails_goes_back_to_the_model_with_the_reason(serve, first, complaint):
    server = serve([first, RIGHT])
    with running(settings_for(server)) as runner:
        assert answer_of(runner.run(starting_solver("agent"), PROBLEM)) == 4950
    assert '[0, 1, 2, "... 97 more"]' in server.requests[0].prompt
    assert complaint in server.requests[1].body["messages"][-1]["content"]


def test_the_agent_calls_the_real_embedded_model():
    agent, account = starting_solver("agent"), MemoryAccount()
    source = agent["solve.py"].data.replace(b"ATTEMPTS = 3", b"ATTEMPTS = 1")
    settings = SolverSettings(model=SMALL | PRICES, workers=1, timeout_s=30)
    with running(settings, account) as runner:
        execution = runner.run(agent.changed({"solve.py": File(source)}), PROBLEM)
        too_long = runner.run(agent, PROBLEM | {"statement": "word " * 600})
    assert "no program worked" in execution.error  # eight tokens hold none
    usage = account.receipts[0].usage
    assert (usage.input > 100, usage.output) == (True, 8)
    assert execution.usd == pytest.approx((usage.input + 10 * usage.output) / 1e6)
    assert "context" in too_long.error
