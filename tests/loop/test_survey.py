"""The runs behind a proposer's diagnosis, while the working line keeps changing."""

import pytest

from rsi.loop.control import Control
from rsi.loop.desk import Desk
from rsi.loop.evidence.survey import FEWEST, Survey, Surveyed
from rsi.loop.scorer import Tab, open_scorer
from rsi.loop.setup import Setup
from rsi.loop.turn import writing
from tests.runs.helpers import solver

FLAWED = "assert x['luck'] > 0, 'unlucky'\nreturn {'quality': 0}"


@pytest.fixture
def survey(toy):
    """Gives the diagnosis of the next working line, and the runs that it took."""
    toy.configure(budget={"runs_per_round": 3000})
    setup, so_far = Setup.load(toy.workspace), Surveyed()
    with writing(toy.workspace, Control()) as ledger:
        desk = Desk(
            setup, ledger, Control(), ledger.rounds.begin("propose", 0, "v0", setup.conditions)
        )
        with open_scorer(setup, ledger, lambda: False, Tab(desk.number, desk.allowance)) as scorer:

            def of(body):
                before = toy.count("runs")
                return Survey(desk, scorer, solver(body), so_far).diagnosis, toy.count(
                    "runs"
                ) - before

            of.allowance = desk.allowance
            yield of


def test_a_line_that_fails_as_the_last_did_borrows_its_runs_and_says_so(survey):
    first, runs = survey(FLAWED)
    assert (runs, "latest changes" in first.text) == (FEWEST, False)
    second, runs = survey(FLAWED + " | {}")
    assert (runs, "latest changes" in second.text) == (1, True)
    assert [cause.runs for cause in second.causes] == [cause.runs for cause in first.causes]


def test_a_failure_that_is_mended_is_not_shown_again(survey):
    survey(FLAWED)
    mended, runs = survey("return {'quality': 0}")
    assert (runs, mended.causes, mended.borrowed) == (FEWEST, [], False)


def test_a_line_gets_runs_of_its_own_once_they_are_a_small_share_of_the_round(survey):
    survey("return {'quality': 0}")
    assert survey("return {'quality': 1}")[1] == 0
    survey.allowance.runs += 1000
    assert survey("return {'quality': 2}")[1] == FEWEST
