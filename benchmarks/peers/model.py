"""The one scripted model. It reads only the parent from a prompt, and never the feedback."""

import re
import threading

from tests.scripted_model import Say

REPLY_TOKENS = 8192  # billed for each change, so that rsi's spend cap is a cap on proposals
PARENT = re.compile(
    r"""^(?:
        (?P<diff>\#\ Current\ Program | \#\ The\ solver)  # OpenEvolve, and rsi
      | \#\#\ Current\ Component  # GEPA
      | Rewrite\ only\ the\ region\ `(?P<region>\w+)`:  # rsi, with edits = "regions"
    )$ .*? ^```\w*\n (?P<code>.*?) \n```""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
ODDS = {"options": [{"summary": "A scripted change", "chance": 0.2}] * 3, "pick": 1}
HAND_IN = ("ready_guard", {"summary": "A scripted change"})
REGION = re.compile(r"^    # rsi:begin (\w+)\n    return (.*)$", re.MULTILINE)


class Proposer:
    """A script for ScriptedModel, which hands out `changes` in order."""

    def __init__(self, changes):
        self.proposals = 0
        self._changes, self._passed_over, self._lock = changes, [], threading.Lock()

    def __call__(self, seen):
        if not (shown := PARENT.search(seen.prompt)):  # rsi asks for the round's lesson
            return Say("Nothing stands out.", usage=_usage(0))
        if seen.last.startswith("refused: no failure has been reproduced"):  # said only once
            return Say(None, "tool_calls", _usage(0), (HAND_IN,))
        parent = shown["code"]
        marker = f"    # rsi:begin {shown['region']}\n    " if shown["region"] else ""
        with self._lock:
            self.proposals += 1
            old, new = self._next_edit(marker + parent)
        if "tools" in seen.body:
            return Say(None, "tool_calls", _usage(REPLY_TOKENS), _tool_calls(old, new, seen))
        if shown["diff"]:
            text = f"solve.py\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"
        else:
            text = f"```\n{(marker + parent).replace(old, new).removeprefix(marker)}\n```"
        return Say(text, usage=_usage(REPLY_TOKENS))

    def _next_edit(self, parent):
        """Where a tool shows one region at a time, changes to the others wait their turn."""
        regions = {region[1]: region for region in REGION.finditer(parent)}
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
