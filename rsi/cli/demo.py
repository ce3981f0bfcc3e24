"""`rsi demo`: a real model improves a real solver, with no key and no set-up."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

from rsi.check.check import try_proposer
from rsi.cli.common import say, working
from rsi.errors import RsiError, Stopped
from rsi.init.create import create
from rsi.init.start import from_template
from rsi.loop.conduct import next_round
from rsi.loop.control import Control
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from rsi.operate.rescore import score
from rsi.report import words
from rsi.report.history import look_up
from rsi.report.terminal import print_diff, print_side_by_side
from rsi.store.record import Round
from rsi.store.runs import Purpose
from rsi.store.workspace import Workspace
from rsi.tasks.templates import TEMPLATES
from rsi.text import signed, span

TEMPLATE = "van-dispatch"
MOST_ROUNDS = 5


def free_folder(parent: Path) -> Path:
    names = itertools.chain(["rsi-demo"], (f"rsi-demo-{n}" for n in itertools.count(2)))
    return next(parent / name for name in names if not (parent / name).exists())


def run_demo(folder: Path, model: str | None, seconds: int) -> None:
    start = from_template(TEMPLATE)
    choice = f"model = {json.dumps(model, ensure_ascii=False)}\n" if model else ""
    budget = f"\n[budget]\nminutes_per_round = {seconds / 60:.4g}\n"
    with working() as control:
        workspace = create(folder, replace(start, settings=start.settings + choice + budget))
        say(f"Made {folder}. A small language model will now try to improve its solver.")
        setup = Setup.load(workspace)
        with writing(workspace, control) as ledger:
            try_proposer(setup, ledger, control)  # a first download is no part of a round's time
        round = _until_kept(workspace, control)
        with writing(workspace, control) as ledger:
            name, yardstick = TEMPLATES[TEMPLATE].yardstick
            generations = ledger.generations.all()
            trees = [ledger.trees.load(generation.tree) for generation in generations]
            totals = score(setup, ledger, control, [*trees, yardstick], Purpose.COMPARE)
            diff = look_up(ledger, "HEAD").diff
    say("")
    print_diff(diff)
    say("", words.verdict(round))
    if verdict := round.verdict:
        interval = span(verdict.interval, verdict.level)
        say(f"Gain on hidden instances: {signed(verdict.gain)} ({interval})")
    say("", f"Side by side on {totals[0].instances} fresh instances:")
    print_side_by_side([*(generation.tag for generation in generations), name], totals)
    say("", f"Go on with `rsi -C {folder} run`, or see `rsi -C {folder} show`.")


def _until_kept(workspace: Workspace, control: Control) -> Round:
    for _ in range(MOST_ROUNDS):
        round = next_round(workspace, control)
        if round is None:
            raise Stopped
        if round.outcome == "kept":
            return round
        say(words.verdict(round))
    raise RsiError(
        f"nothing was kept in {MOST_ROUNDS} rounds; go on with `rsi -C {workspace.root} run`, "
        "or try a larger --model"
    )
