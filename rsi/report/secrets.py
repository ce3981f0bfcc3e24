"""The last check on a page that is made to be shared. A key may stand in any diff or message."""

import re
from collections.abc import Iterable, Mapping

from markupsafe import escape

from rsi.settings.secrets import SECRET_NAME, SHORTEST

_HEAD = 8
_KEY_SHAPED = re.compile(
    r"\b(?:sk-|hf_|gh[pousr]_|github_pat_|xox[abp]-|AIza|gsk_)(?:[\w-]*…|[\w-]{20,})"
)


def secrets_in(environ: Mapping[str, str], named: Iterable[str | None]) -> list[str]:
    """The values of the named variables, and of any other whose name says that it is secret."""
    names = {*named, *filter(SECRET_NAME.search, environ)}
    return [word for name, value in environ.items() if name in names for word in value.split()]


def without_secrets(html: str, secrets: Iterable[str]) -> str:
    """Each is also found where a long line was cut off in the middle of it."""
    for secret in sorted((secret.strip() for secret in secrets), key=len, reverse=True):
        if len(secret) >= SHORTEST:
            head, rest = (re.escape(escape(part)) for part in (secret[:_HEAD], secret[_HEAD:]))
            html = re.sub(rf"{head}(?:{rest}|[^\s<]*…)", "[secret]", html)
    return _KEY_SHAPED.sub("[secret]", html)
