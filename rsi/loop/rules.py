"""RULES.md: the rules in force, in words."""

from functools import cache

from jinja2 import Template

from rsi.loop.setup import Setup
from rsi.stats.describe import describe
from rsi.store.files import write_if_changed
from rsi.store.flags import Flag
from rsi.templating import environment


def render_rules(setup: Setup, flags: list[Flag]) -> str:
    """The proposer reads this, so it counts the hidden tasks and names none."""
    hidden, older = len(setup.suite.gated("hidden")), len(setup.suite.gated("older"))
    return _template().render(
        solver=setup.settings.solver,
        budget=setup.settings.budget,
        gate=describe(setup.rule(flags), hidden, older).strip(),
        sampled={name: len(setup.suite.names(name)) for name in setup.suite.sampled},
        flags=flags,
    )


def write_rules(setup: Setup, flags: list[Flag]) -> str:
    text = render_rules(setup, flags)
    write_if_changed(setup.workspace.rules, text)
    return text


@cache
def _template() -> Template:
    return environment("rsi.loop", "", keep_trailing_newline=True).get_template("RULES.md.j2")
