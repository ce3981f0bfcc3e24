"""Manifests as a user would edit them, and scripted agents whose true effect is known."""

import re

import tomlkit

from rsi.experiments.manifest import STATEMENTS
from tests.scripted_model import Say, use

PAID = {"usd_per_mtok_in": 1, "usd_per_mtok_out": 1}
USAGE = {"prompt_tokens": 990, "completion_tokens": 10}
CALL_USD = 0.001  # at those prices and that usage


def edit(toy, name, **keys):
    """Tables are merged, and None removes a key."""
    path = toy.root / "experiments" / f"{name}.toml"
    path.write_text(tomlkit.dumps(_merged(tomlkit.parse(path.read_text()).unwrap(), keys)))
    return path


def _merged(old, new):
    both = old | {
        key: _merged(old.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in new.items()
    }
    return {key: value for key, value in both.items() if value is not None}


def lessons(toy, server, prices=None, **keys):
    """A small lesson-reuse, frozen."""
    toy.rsi("experiment", "new", "lesson-reuse")
    edit(
        toy,
        "lesson-reuse",
        models={"embedded": None, "agent": server.settings(max_tokens=10, **prices or {})},
        arms={"mechanical": None},
        families=["orders", "incidents"],
        full={"instances": 5},
    )
    edit(toy, "lesson-reuse", **keys)
    return toy.rsi("experiment", "freeze", "lesson-reuse")


def solvers(toy, name="claim", **keys):
    """A manifest that sets the toy's solver against another function of its file; not frozen."""
    toy.rsi("experiment", "new", name)
    edit(
        toy,
        name,
        **{statement: f"The {statement}." for statement in STATEMENTS},
        smallest_effect=0.1,
        cluster="instance",
        arms={"after": {"generation": "v0", "solver": {"entry": "solve.py:better"}}},
        expected={"effect": 0.3, "pair_sd": 0.03},
        full={"instances": 12},
    )
    return edit(toy, name, **keys)


def run(toy, name="lesson-reuse"):
    toy.rsi("experiment", "run", name)
    return toy.json("experiment", "show", name)


def stages(result):
    return result["versions"][-1]["outcome"]["stages"]


class Agent:
    """Reads a record in every folder at once, unless a lesson says where its kind is kept.

    So a task with dead ends takes 21 calls without the lesson and 6 with it.
    """

    def __init__(self, heeds=True, writes=True, padding=lambda seen: 0):
        self.heeds, self.writes, self.padding = heeds, writes, padding

    def __call__(self, seen):
        step = self._distil(seen) if "tools" not in seen.body else self._solve(seen)
        return Say(step.text, step.finish, USAGE, step.calls)

    def _distil(self, seen):
        homes = re.findall(r'"(\w+)", "id": "\w+"}\n  -> (\w+) \w+: its', seen.prompt)
        lesson = ", ".join(f"{kind} in {folder}" for folder, kind in homes)
        return Say(f"Lesson: look for {lesson}." if self.writes else "I would rather not.")

    def _solve(self, seen):
        start = re.findall(r"Start at (\w+) (\w+)", seen.prompt)[-1]  # a lesson may quote another
        found = re.findall(r": its (\w+) is (\w+)", seen.prompt)
        kind, record = [start, *found][-1]
        if len(set(found)) == 5:
            return use("answer", value=record)
        folders = re.search(r"Folders: (.*)\.", seen.prompt)[1].split(", ")
        if self.heeds and (home := re.search(rf"\b{kind} in (\w+)", seen.prompt)):
            folders = [home[1]]
        folders += [] if found else ["nowhere"] * self.padding(seen)
        calls = [("read", {"folder": folder, "id": record}) for folder in folders]
        return Say(None, "tool_calls", calls=calls)
