"""Proposals that are written while practice runs."""

import threading

import pytest

from rsi.errors import Stopped
from rsi.loop.conduct import next_round
from rsi.loop.control import Control
from rsi.settings.file import Settings
from tests.loop.agents import AIM, READY, odds, playing, use_agent
from tests.scripted_model import HANG, use
from tests.toy import BETTER, POLISHED, TASKS, WORSE, Toy, change, wait_until

RACING = {"overlap": "always", "mix": False}
SERVED = {"kind": "openai", "model": "m", "base_url": "https://models.example/v1"}
HERE = SERVED | {"base_url": "http://localhost:1/v1"}
IN_THE_MAIN_THREAD = TASKS.replace(
    "    noise =",
    "    import threading\n"
    "    assert threading.current_thread() is threading.main_thread()\n"
    "    noise =",
)


@pytest.mark.parametrize(
    ("tables", "overlaps"),
    [
        ({"proposer": SERVED}, True),
        ({"proposer": SERVED | {"overlap": "never"}}, False),
        ({"proposer": HERE}, False),
        ({"proposer": SERVED | {"strong": HERE}}, False),
        ({"proposer": HERE, "solver": {"model": SERVED}}, True),
        ({"proposer": HERE, "cluster": {"scheduler": "tls://127.0.0.1:1"}}, True),
        ({"proposer": {"overlap": "always"}}, False),
    ],
)
def test_a_model_never_takes_the_cores_from_runs_that_are_timed(tables, overlaps):
    assert Settings(**tables).proposes_while_scoring == overlaps


def test_the_next_proposal_is_written_during_a_trial_and_put_on_the_line_that_follows(toy, serve):
    def script(seen):
        if len(server.requests) == 2:
            assert "AIM = 0.3" not in seen.prompt
            wait_until(lambda: toy.count("proposals", "fate = 'folded'"))
        return BETTER if len(server.requests) == 1 else POLISHED

    toy.use(server := serve(script), **RACING)
    assert toy.play().candidate.changes == ("Aim higher", "Polish it")
    assert toy.record["generations"][1]["gain"] == pytest.approx(0.5, abs=0.05)


def test_a_proposal_for_a_place_that_has_since_changed_is_never_scored(toy, serve):
    toy.use(serve([BETTER, change("AIM = 0.0", "AIM = 0.1"), WORSE]), **RACING)
    assert toy.play().candidate.changes == ("Aim higher",)
    assert toy.rows("SELECT fate, tree FROM proposals WHERE number = 2") == [("conflicted", None)]


def test_an_agents_tools_are_served_by_the_rounds_own_thread(tmp_path, serve):
    def agent(seen):
        yield use("edit_file", path="solve.py", old="POLISH = 0.0", new="POLISH = -0.01")
        yield odds()
        yield READY
        yield AIM
        heard.append((yield use("practice", instances=3)).last)
        heard.append((yield use("run_solver", task="nonesuch", seed=1)).last)
        yield odds()
        yield READY

    toy, heard = Toy(tmp_path, tasks=IN_THE_MAIN_THREAD), []
    use_agent(toy, serve(playing(agent)), **RACING)
    assert toy.play().outcome == "kept"
    assert heard[0].startswith("gain +0.")
    assert "name a practice task" in heard[1]


def test_a_stop_ends_and_books_the_call_in_flight_and_the_round_resumes(toy, serve):
    server = serve([BETTER, HANG, POLISHED])
    toy.use(server, **RACING)
    control, threads = Control(), threading.active_count()
    control.on_progress = lambda: setattr(control, "interrupted", len(server.requests) == 2)
    with pytest.raises(Stopped):
        next_round(toy.workspace, control)
    assert toy.rows("SELECT error FROM calls") == [(None,), ("interrupted",)]
    assert toy.play().candidate.changes == ("Aim higher", "Polish it")
    wait_until(lambda: threading.active_count() <= threads + 1)  # the server's, which hangs


def test_a_proposal_that_practice_did_not_reach_waits_for_the_next_round(toy, serve, monkeypatch):
    monkeypatch.setattr("rsi.loop.workshop.Workshop._will_want_another", lambda *_: True)
    replies = (change("POLISH = 0.0", f"POLISH = -0.{n}") for n in range(3, 300))
    toy.use(server := serve(lambda seen: next(replies)), **RACING)
    toy.configure(budget={"runs_per_round": 160})
    toy.play()
    assert toy.count("proposals") == len(server.requests)
    [(tree,)] = toy.rows("SELECT tree FROM proposals WHERE fate = 'on trial'")
    assert not toy.count("runs", f"tree = '{tree}'")
    toy.play()
    assert toy.count("runs", f"tree = '{tree}'")
