"""What every table of rsi.toml has in common."""

import difflib
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Table(BaseModel):
    """Frozen, and strict about keys. A validator's ValueError is shown to the user as it is."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                [nearest] = difflib.get_close_matches(key.lower(), cls.model_fields, 1, cutoff=0)
                raise ValueError(f"unknown key {key!r}; the nearest known one is {nearest!r}")
            # Pydantic would read `true` as the number 1.
            if isinstance(values[key], bool) and cls.model_fields[key].annotation is not bool:
                raise ValueError(f"{key} is no switch; give it a value, not true or false")
        return values
