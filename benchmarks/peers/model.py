"""The one scripted model. It reads only the parent from a prompt, and never the feedback."""

import re
import threading

from tests.scripted_model import Say

REPLY_TOKENS = 8192  # billed for each change, so that rsi's spend cap is a cap on proposals
HEADINGS = {
    "openevolve": "\n# Current Program\n",
    "gepa": "\n## Current Component\n",
    "rsi": "# The solver\n",
}
ODDS = {"options": [{"summary": "A scripted change", "chance": 0.2}] * 3, "pick": 1}
HAND_IN = ("ready_guard", {"summary": "A scripted change"})
_FENCED = re.compile(r"^```\w*\n(.*?)\n```", re.DOTALL | re.MULTILINE)
_REGION = re.compile(r"^    # rsi:begin (\w+)\n    return (.*)$", re.MULTILINE)


class Proposer:
    """A script for ScriptedModel, which hands out `changes` in order."""

    def __init__(self, changes):
        self.proposals = 0
        self._changes, self._passed_over, self._lock = changes, [], threading.Lock()

    def __call__(self, seen):
        prompt = seen.prompt
        tool = next((tool for tool, heading in HEADINGS.items() if heading in prompt), None)
        if tool is None:  # rsi asks for the round's lesson
            return Say("Nothing stands out.", usage=_usage(0))
        if seen.last.startswith("refused: no failure has been reproduced"):  # said only once
            return Say(None, "tool_calls", _usage(0), (HAND_IN,))
        parent = _FENCED.search(prompt, prompt.index(HEADINGS[tool]))[1]
        with self._lock:
            self.proposals += 1
            old, new = self._next_edit(parent)
        if "tools" in seen.body:
            return Say(None, "tool_calls", _usage(REPLY_TOKENS), _tool_calls(old, new, seen))
        if tool == "gepa":
            text = f"```\n{parent.replace(old, new)}\n```"
        else:
            text = f"solve.py\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"
        return Say(text, usage=_usage(REPLY_TOKENS))

    def _next_edit(self, parent):
        """A change to a region that is not shown, as in one of GEPA's components, waits."""
        regions = {region[1]: region for region in _REGION.finditer(parent)}
        while True:
            waiting = (change for change in self._passed_over if change.region in regions)
            if change := next(waiting, None):
                self._passed_over.remove(change)
            elif (change := next(self._changes)).region not in regions:
                self._passed_over.append(change)
                continue
            lines, old = regions[change.region].group(0, 2)
            if (new := change.expression.replace("{old}", old)) != old:
                return lines, lines.removesuffix(old) + new


def _tool_calls(old, new, seen):
    """Edit and hand in. If ready_guard refuses, the next reply starts again with a new change."""
    first = ("undo", {}) if seen.body["messages"][-1]["role"] == "tool" else ("file_odds", ODDS)
    edit = {"path": "solve.py", "old": old, "new": new}
    return first, ("edit_file", edit), HAND_IN


def _usage(tokens):
    return {"prompt_tokens": 0, "completion_tokens": tokens}
