"""A round under way, redrawn beneath its log on a terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console, Group
from rich.live import Live
from rich.rule import Rule
from rich.text import Text

from rsi.report.logs import log_plainly
from rsi.stats.verdict import Look
from rsi.text import counted, one_line, signed, unsigned

MOST_TRIALS = 10


@dataclass(frozen=True)
class Trial:
    summary: str
    gain: float
    error: float
    runs: int


@dataclass(frozen=True)
class Scene:
    round: int
    phase: str
    runs: int
    usd: float
    seconds_left: float
    line: Sequence[Trial] = ()
    on_trial: Sequence[Trial] = ()
    look: Look | None = None

    @property
    def tally(self) -> str:
        minutes, seconds = divmod(max(0, round(self.seconds_left)), 60)
        return f"{counted(self.runs, 'run')}, ${self.usd:.2f} spent, {minutes}:{seconds:02} left"


@contextmanager
def live(scene: Callable[[], Scene]) -> Iterator[None]:
    """Off a terminal it shows nothing, and the log's plain lines tell the story."""
    console = Console(stderr=True)
    if not console.is_interactive:
        yield
        return
    try:
        with Live(console=console, transient=True, get_renderable=lambda: draw(scene())):
            log_plainly()  # now through the stream that keeps lines above the view
            yield
    finally:
        log_plainly()


def draw(scene: Scene) -> Group:
    heading = Text(f"Round {scene.round}, {scene.phase}: {scene.tally}", "bold")
    lines = [Text(line, no_wrap=True, overflow="ellipsis") for line in _lines(scene)]
    return Group(Rule(heading, align="left", style="dim"), *lines)


def evidence(look: Look) -> str:
    bounds = [
        f"{name} {signed(bound)}"
        for name, bound in [("keeps above", look.keep_above), ("ends below", look.refuse_below)]
        if bound is not None
    ]
    so_far = f"{signed(look.gain)} ± {unsigned(look.error)} in {counted(look.runs, 'run')}"
    return ", ".join([f"{look.stage}: {so_far}", *bounds])


def _lines(scene: Scene) -> Iterator[str]:
    if scene.line:
        gain = signed(sum(change.gain for change in scene.line))
        yield f"Working line: {counted(len(scene.line), 'change')}, about {gain} in practice"
    if scene.look:
        yield f"Gate, {evidence(scene.look)}"
    best = sorted(scene.on_trial, key=lambda trial: -trial.gain)
    for trial in best[:MOST_TRIALS]:
        estimate = (
            f"{signed(trial.gain):>8} ± {unsigned(trial.error):<7}{counted(trial.runs, 'run'):>9}"
        )
        yield f"{estimate}  {one_line(trial.summary)}"
    if len(best) > MOST_TRIALS:
        yield f"and {len(best) - MOST_TRIALS} more on trial"
