"""How to start each well-known coding agent unattended, and how to read what it spent."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rsi.models.call import Usage

STATE = ".rsi-agent"
"""A folder in the agent's copy for its settings and logs, since its home is read-only."""


@dataclass(frozen=True)
class Statement:
    """What an agent says of its own work. With neither dollars nor tokens, it said too little."""

    usd: float | None = None
    usage: Usage | None = None
    said: str = ""
    error: str = ""


@dataclass(frozen=True)
class Preset:
    """Arguments and values may name {usd}, {model}, {state} and {brief}; {files} stands alone."""

    arguments: str
    read: Callable[[str, str], Statement]  # from its output, and the text of {state}/log
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: bool = False  # whether the brief goes there
    tools: bool = True  # whether it can run $RSI_TOOL


def _claude_code(output: str, log: str) -> Statement:
    for line in reversed(list(_objects(output))):
        if line.get("type") == "result":
            said = str(line.get("result") or line.get("subtype"))
            error = said if line.get("is_error") else ""
            return Statement(_amount(line.get("total_cost_usd")), said=said, error=error)
    return Statement()


def _codex(output: str, log: str) -> Statement:
    usage, said = None, ""
    for event in _objects(output):
        match event:
            case {"type": "turn.completed", "usage": {"input_tokens": int(sent), **rest}}:
                others = (_amount(rest.get(f"{key}_tokens")) for key in ("output", "cached_input"))
                usage = Usage(max(sent, 0), *(int(count or 0) for count in others))
            case {"item": {"type": "agent_message", "text": str(text)}}:
                said = text
    return Statement(usage=usage, said=said)


def _aider(output: str, log: str) -> Statement:
    usd = None
    for event in _objects(log):
        match event:
            case {"properties": {"total_cost": total}}:
                usd = _amount(total)
    return Statement(usd)


def _mini_swe_agent(output: str, log: str) -> Statement:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        trajectory = json.loads(log)
        said = [each["content"] for each in trajectory["messages"] if each["role"] == "assistant"]
        usd = _amount(trajectory["info"]["model_stats"]["instance_cost"])
        return Statement(usd, said="\n".join(text for text in said if isinstance(text, str)))
    return Statement()


def _objects(text: str) -> Iterator[dict[str, Any]]:
    for line in text.split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(line), dict):
                yield value


def _amount(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 1e15 else None


PRESETS = {
    "claude-code": Preset(
        "-p --bare --output-format json --allowedTools Read,Edit,Write,Bash --model {model} "
        "--max-budget-usd {usd}",
        _claude_code,
        env={"CLAUDE_CONFIG_DIR": "{state}"},
        stdin=True,
    ),
    "codex": Preset(
        # rsi confines it already, and its own sandbox would cut it off from $RSI_TOOL.
        "exec --json --ephemeral --skip-git-repo-check --sandbox danger-full-access "
        "--model {model} -",
        _codex,
        env={"CODEX_HOME": "{state}"},
        stdin=True,
    ),
    "aider": Preset(
        "--model {model} --message {brief} --yes-always --no-git --no-pretty --no-stream "
        "--no-check-update --no-show-model-warnings --no-detect-urls --no-analytics "
        "--analytics-log {state}/log -- {files}",
        _aider,
        env={"HOME": "{state}"},
        tools=False,
    ),
    "mini-swe-agent": Preset(
        "--model {model} --task {brief} --yolo --exit-immediately --cost-limit {usd} "
        "--output {state}/log",
        _mini_swe_agent,
        env={"MSWEA_CONFIGURED": "1", "MSWEA_GLOBAL_CONFIG_DIR": "{state}"},
    ),
}
