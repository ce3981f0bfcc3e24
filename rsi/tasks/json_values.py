"""JSON and JSON Lines, and the checks that built-in tasks make on instances written in them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from rsi.tasks.faults import Malformed, shown
from rsi.text import one_line

_NEXT_TOKEN = re.compile(r"\S")


class Form(BaseModel):
    """An instance's fields. An unknown one may be a constraint, so it is never ignored."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
    name: str | None = None


F = TypeVar("F", bound=Form)


def filled(form: type[F], fields: object) -> F:
    try:
        return form.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        field = one_line(".".join(map(str, first["loc"]))) or "the instance"
        if first["type"] in ("missing", "extra_forbidden", "model_type"):
            fault = {"missing": "is missing", "extra_forbidden": "is not modelled"}
            raise Malformed(
                f"{field} {fault.get(first['type'], 'is not an object')}; "
                f"use the fields {', '.join(form.model_fields)}"
            ) from None
        raise Malformed(f"{field} is {shown(first['input'])}; {first['msg'].lower()}") from None


def read_text(path: Path, most_mb: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            large = path.stat().st_size > most_mb << 20
            text = "" if large else file.read((most_mb << 20) + 1)  # a pipe has no size
    except OSError as error:
        raise Malformed(f"{error.strerror}; give the path of a readable file") from None
    except UnicodeDecodeError:
        raise Malformed("it is not UTF-8 text; unpack it, or save it as UTF-8") from None
    if large or len(text) > most_mb << 20:
        raise Malformed(f"it is over {most_mb} MB; split it")
    if "\0" in text:
        raise Malformed("it holds binary data; unpack it, or save it as UTF-8")
    if not text.strip():
        raise Malformed("it is empty; give the file that holds the data")
    return text


def json_values(text: str) -> list[JsonValue]:
    return list(each_json_value(text))


def each_json_value(text: str) -> Iterator[JsonValue]:
    """One value, or several that each start on a new line."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    end = 0
    try:
        while token := _NEXT_TOKEN.search(text, end):
            if end and "\n" not in text[end : token.start()]:
                raise json.JSONDecodeError("Extra data", text, token.start())
            value, end = decoder.raw_decode(text, token.start())
            yield value
    except json.JSONDecodeError as error:
        raise Malformed(
            f"line {error.lineno}, column {error.colno} is not JSON ({error.msg}); "
            "give one whole JSON value, or one on each line"
        ) from None
    except (RecursionError, ValueError):
        raise Malformed("it nests too deeply or holds a huge number; simplify it") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Malformed(f"an object has the key {shown(key)} twice; keep one")
    return fields
