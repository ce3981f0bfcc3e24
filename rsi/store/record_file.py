"""results/generations.json as its readers meet it. Run as a module, it prints the JSON Schema."""

import json
from pathlib import Path

from pydantic import ValidationError

from rsi.errors import RsiError
from rsi.store.record import Record

_MEND = "in a workspace, `rsi run` writes it anew"


def read_record(path: Path) -> Record:
    try:
        return Record.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise RsiError(f"{path} is missing; {_MEND}") from None
    except UnicodeDecodeError:
        raise RsiError(f"{path} is not UTF-8 text; {_MEND}") from None
    except ValidationError as faults:
        fault = faults.errors()[0]
        if fault["loc"] == ("format",):
            raise RsiError(f"{path} has a format that this rsi cannot read; upgrade rsi") from None
        place = ".".join(map(str, fault["loc"]))
        raise RsiError(f"{path} is damaged ({place or 'JSON'}: {fault['msg']}); {_MEND}") from None


def schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Record.model_json_schema(mode="serialization"), indent=1)


if __name__ == "__main__":
    print(schema())
