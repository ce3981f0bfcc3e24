"""A scripted model for the `agent` template. Given a hint, it writes better and less."""

from rsi.tasks.builtin.registry import MAIN, task_named
from rsi.tasks.templates import TEMPLATES
from tests.scripted_model import Say

HINT = "Start from a greedy answer."
PROPOSAL = f"""Ask for a greedy start

prompts/task.md
<<<<<<< SEARCH
It may use the standard library and numpy.
=======
It may use the standard library and numpy. {HINT}
>>>>>>> REPLACE
"""
INDEPENDENT_SET = """
def solve(instance):
    weights, chosen = instance["weights"], set()
    near = [set() for _ in weights]
    for a, b in instance["edges"]:
        near[a].add(b), near[b].add(a)
    for node in sorted(range(len(weights)), key=lambda n: -weights[n] / (1 + len(near[n]))):
        if not near[node] & chosen:
            chosen.add(node)
    return sorted(chosen)
"""
NOTHING = "def solve(instance):\n    return []\n"


def programs():
    """By the first line of the statement."""
    known = {name: TEMPLATES[name].yardstick[1]["solve.py"].data.decode() for name in MAIN}
    known["independent-set"] = INDEPENDENT_SET
    return {task_named(name).statement.partition("\n")[0]: code for name, code in known.items()}


def agent_model():
    known = programs()

    def reply(seen):
        hinted = HINT in seen.prompt
        code = next((known[line] for line in known if hinted and line in seen.prompt), NOTHING)
        usage = {
            "prompt_tokens": len(seen.prompt) // 4,
            "completion_tokens": 300 if hinted else 900,
        }
        return Say(f"```python\n{code}```", usage=usage)

    return reply
