"""A tool is a plain function. Its signature and docstring are what a model is shown."""

import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from rsi.models.chat import ToolSpec
from rsi.propose.prompts import clip
from rsi.propose.proposer import Step
from rsi.text import one_line, printable

RESULT_CHARS = 12_000


class ToolError(Exception):
    """Raised by a tool. The message is for the model, and says what to do instead."""


class Finished(Exception):
    """Raised by a tool whose call ends the work. The message is its result."""


@dataclass(frozen=True)
class _Tool:
    function: Callable[..., str]
    arguments: type[BaseModel]


class Toolbox:
    def __init__(self, functions: Iterable[Callable[..., str]]) -> None:
        self._tools = {each.__name__: _Tool(each, _arguments_of(each)) for each in functions}
        self.specs = tuple(_spec(name, tool) for name, tool in self._tools.items())

    def call(self, name: str, arguments: str, chars: int = RESULT_CHARS) -> Step:
        """`arguments` is JSON, as a model wrote it. What goes wrong is told in the result."""

        def step(result: object, status: Any) -> Step:
            shown = printable(clip(str(result).strip("\n"), chars)) or "(nothing)"
            return Step(one_line(name, 60), arguments, shown, status)

        if not (tool := self._tools.get(name)):
            return step(f"no such tool; use one of {', '.join(self._tools)}", "malformed")
        try:
            values = tool.arguments.model_validate(json.loads(arguments or "{}", strict=False))
        except ValidationError as error:
            return step("; ".join(map(_complaint, error.errors()[:4])), "malformed")
        except (ValueError, RecursionError) as error:
            return step(f"the arguments are not a JSON object: {error}", "malformed")
        try:
            return step(tool.function(**dict(values)), "ok")
        except ToolError as error:
            return step(error, "failed")
        except Finished as end:
            return step(end, "final")


def _arguments_of(function: Callable[..., str]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (each.annotation, ... if each.default is each.empty else each.default)
        for name, each in inspect.signature(function).parameters.items()
    }
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    return create_model(function.__name__, __config__=config, **fields)


def _spec(name: str, tool: _Tool) -> ToolSpec:
    schema = tool.arguments.model_json_schema()
    parameters = _inlined(schema, schema.pop("$defs", {}))
    return ToolSpec(name, " ".join((tool.function.__doc__ or "").split()), parameters)


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without references, which some servers cannot follow, or titles, which only cost tokens."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {
        key: _inlined(value, definitions)
        for key, value in schema.items()
        if not (key == "title" and isinstance(value, str))
    }


def _complaint(error: Any) -> str:
    return f"{'.'.join(map(str, error['loc'])) or 'the arguments'}: {error['msg']}"
