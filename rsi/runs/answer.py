"""Finds a solver's answer in what it printed, and checks that it is plain, finite JSON."""

import json
import re
from typing import Any

from pydantic import JsonValue

MAX_DEPTH = 100
MAX_CANDIDATES = 200_000
_TOO_DEEP = f"the answer is nested more than {MAX_DEPTH} deep"
_NESTS = (list, dict)
_DECODER = json.JSONDecoder()
_OPENING = re.compile(r'^[ \t]*(?=[-\d"\[{]|true|false|null|NaN|Infinity)', re.MULTILINE)
_LINE_END = re.compile(r"[ \t\r]*$", re.MULTILINE)


class NoAnswer(ValueError):
    """The message says what was wrong with the output."""


def read_answer(output: str) -> JsonValue:
    """The last JSON value that has its line, or its lines, to itself."""
    try:
        answer: JsonValue = _last_value(output)
    except RecursionError:
        raise NoAnswer(_TOO_DEEP) from None
    _check_depth(answer)
    try:
        json.dumps(answer, allow_nan=False, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise NoAnswer("the answer holds text that is not Unicode") from None
    except ValueError:
        raise NoAnswer("the answer holds NaN or an infinite number") from None
    return answer


def _last_value(text: str) -> Any:
    last_line = text.rstrip().rpartition("\n")[2]
    if not last_line[:1].isspace() and (found := _value_at(last_line, 0)[0]):
        return found[0]
    found, position = [], 0
    for _ in range(MAX_CANDIDATES):
        if not (opening := _OPENING.search(text, position)):
            break
        values, position = _value_at(text, opening.end())
        found = values or found
    else:
        raise NoAnswer(f"over {MAX_CANDIDATES:,} lines look like JSON; print the answer last")
    if not found:
        raise NoAnswer("it printed no answer; print one JSON value on a line of its own")
    return found[0]


def _value_at(text: str, start: int) -> tuple[list[Any], int]:
    """The value that starts here, if one does, and where to look next."""
    end = start
    while True:
        # An error costs time in proportion to the text before it, so decode a growing window.
        end = text.find("\n", 2 * end - start) + 1 or len(text)
        try:
            value, length = _DECODER.raw_decode(text[start:end])
        except json.JSONDecodeError as error:
            if start + error.pos < end or end == len(text):
                return [], max(start + 1, text.rfind("\n", start, start + error.pos) + 1)
        except ValueError:
            raise NoAnswer("the answer holds a number with too many digits") from None
        else:
            return [value] if _LINE_END.match(text, start + length) else [], start + length


def _check_depth(answer: JsonValue) -> None:
    level = [answer]
    for _ in range(MAX_DEPTH + 1):
        inner = [v.values() if isinstance(v, dict) else v for v in level if isinstance(v, _NESTS)]
        if not inner:
            return
        level = [value for values in inner for value in values]
    raise NoAnswer(_TOO_DEEP)
