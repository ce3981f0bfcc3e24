"""How every prompt, page and unit is filled in from its template file."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def environment(package: str, folder: str = "templates", **options: Any) -> Environment:
    """A missing value is an error, and a line that holds only a tag leaves no trace."""
    return Environment(
        loader=PackageLoader(package, folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )
