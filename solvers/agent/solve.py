"""An agent: it has a model write a program for the problem, checks it, runs it and answers."""

import json
import re
from pathlib import Path
from string import Template

from model import ask
from program import ProgramError, run

ATTEMPTS = 3
PROGRAM_SECONDS = 5
PROMPTS = Path(__file__).with_name("prompts")


def solve(problem):
    statement, instance = problem["statement"], problem["instance"]
    task = prompt("task", statement=statement, sample=sample(instance), seconds=PROGRAM_SECONDS)
    messages = [{"role": "system", "content": prompt("system")}, {"role": "user", "content": task}]
    for attempt in range(1, ATTEMPTS + 1):
        reply = ask(messages)
        try:
            return run(code_in(reply), instance, PROGRAM_SECONDS)
        except ProgramError as error:
            print(f"attempt {attempt}: {error}")
            failure = str(error)
        messages.append({"role": "assistant", "content": reply or "(nothing)"})
        messages.append({"role": "user", "content": prompt("repair", failure=failure)})
    raise RuntimeError(f"no program worked in {ATTEMPTS} attempts: {failure.splitlines()[-1]}")


def prompt(name, **values):
    text = (PROMPTS / f"{name}.md").read_text(encoding="utf-8")
    return Template(text).safe_substitute(values).strip()


def sample(instance):
    """The instance's shape, in few tokens. The program gets all of it."""
    return json.dumps(shortened(instance))


def shortened(value, items=3, characters=200):
    if isinstance(value, dict):
        return {key: shortened(inner) for key, inner in value.items()}
    if isinstance(value, list):
        rest = [f"... {len(value) - items} more"] if len(value) > items else []
        return [*map(shortened, value[:items]), *rest]
    if isinstance(value, str) and len(value) > characters:
        return f"{value[:characters]}... {len(value) - characters} more characters"
    return value


def code_in(reply):
    """The last fenced block that defines `solve`; failing that, the whole reply."""
    blocks = re.findall(r"^```[^\n]*\n(.*?)(?:^```|\Z)", reply, re.DOTALL | re.MULTILINE)
    return next((block for block in reversed(blocks) if "def solve" in block), reply)
