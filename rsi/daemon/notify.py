"""Word to the operator, through apprise. An address may hold a token, so none is ever shown."""

import os

from rsi.errors import RsiError, UsageError
from rsi.settings.notify import URLS_ENV, NotifySettings
from rsi.settings.secrets import without_secrets


def addresses(settings: NotifySettings) -> dict[str, str]:
    """Each under a name that is safe to log."""
    sources = {
        "[notify] urls": [url.get_secret_value() for url in settings.urls],
        URLS_ENV: os.environ.get(URLS_ENV, "").split(),
    }
    return {
        f"address {place} of {source}": url
        for source, urls in sources.items()
        for place, url in enumerate(urls, 1)
    }


def send(settings: NotifySettings, title: str, body: str, *, bad: bool = False) -> None:
    """Every address is tried before a failure is raised."""
    from apprise import Apprise, NotifyFormat, NotifyType

    unknown, unreached = [], []
    for name, url in addresses(settings).items():
        service = Apprise()
        if not service.add(url):
            unknown.append(name)
        elif not service.notify(
            without_secrets(body),
            title,
            NotifyType.WARNING if bad else NotifyType.SUCCESS,
            body_format=NotifyFormat.TEXT,
        ):
            unreached.append(name)
    if unknown:
        raise UsageError(
            f"apprise does not understand {', '.join(unknown)}; "
            "write it as, say, ntfys://host/topic or json://host/path"
        )
    if unreached:
        raise RsiError(f"{', '.join(unreached)} did not take the message; check it, and its token")
