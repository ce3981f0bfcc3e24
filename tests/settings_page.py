"""Renders docs/settings.md from the settings' own descriptions."""

import json
from typing import get_args

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

OPENING = """\
# Settings

`rsi.toml` sits at the top of a workspace, and every key in it is optional. An unknown or misplaced
key is an error that names the right one. Relative paths start at the workspace. An edit applies
from the next round. Keys for model providers never go in this file: name their variable instead.
"""


def settings_page(settings):
    return "\n".join([OPENING, *sections(settings)])


def sections(model, prefix=""):
    for name, field in model.model_fields.items():
        if table := table_in(field):
            keys = {key: each for key, each in table.model_fields.items() if not table_in(each)}
            rows = "".join(f"| `{k}` | {default(f)} | {f.description} |\n" for k, f in keys.items())
            about = f"{field.description}\n\n" if field.description else ""
            yield (
                f"## [{prefix}{name}]\n\n{about}| key | default | meaning |\n"
                f"| --- | --- | --- |\n{rows}"
            )
            yield from sections(table, f"{prefix}{name}.")


def table_in(field):
    kinds = [field.annotation, *get_args(field.annotation)]
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)


def default(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value is None else f"`{json.dumps(to_jsonable_python(value))}`"
