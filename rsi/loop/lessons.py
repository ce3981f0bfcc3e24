"""A round's lesson, and the workspace's folder of them."""

from dataclasses import asdict

import structlog

from rsi.errors import Stopped
from rsi.loop.control import event_when
from rsi.loop.desk import Desk
from rsi.loop.money import Purse
from rsi.models.connect import connect
from rsi.propose.lessons.distil import Distilled, Trace, distil
from rsi.propose.lessons.library import Credit, Lesson, most_relevant, read_lessons, surplus
from rsi.propose.proposer import Attempt, Step
from rsi.report.digest import verdict_for_proposer
from rsi.store.files import write_atomically
from rsi.store.flags import Flag
from rsi.store.record import Round
from rsi.text import one_line

log = structlog.get_logger()

MOST_KEPT = 40
_UNTELLING = ("duplicate", "no-change")
_NOTE = "lessons"  # each file that rsi wrote, and its text


def recall(desk: Desk, situation: str) -> list[Lesson]:
    if Flag.NO_LESSONS in desk.flags():
        return []
    return most_relevant(read_lessons(desk.setup.workspace.lessons), situation, _credits(desk))


def learn(desk: Desk, round: Round) -> Distilled | None:
    """Draw and file the lesson of a round that is about to close, if it held real work."""
    trace = _trace(desk, round)
    if not trace.is_real_work or Flag.NO_LESSONS in desk.flags():
        return None
    lesson = Distilled(**desk.journal.recall("lesson", lambda: asdict(_distil(desk, trace))))
    log.info(f"Lesson, by the {lesson.by}: {one_line(lesson.text)}")
    _file(desk, Lesson(f"round-{round.number:04}.md", lesson.text))
    return lesson


def _trace(desk: Desk, round: Round) -> Trace:
    suite, proposals = desk.setup.suite, desk.ledger.proposals
    sent = round.candidate.proposals if round.candidate else ()
    made = proposals.of_round(round.number)
    others = [each for each in made if each.number not in sent and each.fate not in _UNTELLING]
    others.sort(key=lambda each: each.fingerprint is None)  # those that had a trial say more
    return Trace(
        goal=f"Improve a solver of {', '.join(suite.names('practice'))}",
        steps=[Step(*step) for step in proposals.steps()],
        outcome=verdict_for_proposer(round),
        attempts=[
            Attempt(each.summary or "A failed proposal", one_line(f"{each.fate} ({each.detail})"))
            for each in [*map(proposals.get, sent), *others]
        ],
        judged=round.decided,
    )


def _distil(desk: Desk, trace: Trace) -> Distilled:
    """The embedded model and a command are not asked: one is too weak, the other too dear."""
    settings = desk.setup.settings
    proposer = settings.proposer
    served = proposer.kind in ("openai", "anthropic") and proposer.tune_share < 1
    if not (served and proposer.distil and desk.round.kind == "propose"):
        return distil(trace, None)
    purse = Purse(desk.ledger, settings, desk.number, desk.progress)
    try:
        with (
            event_when(desk.must_end) as stop,
            connect(proposer, purse, stop) as model,
        ):
            return distil(trace, model)
    except Stopped:  # the round is all but done, and is better closed than left open
        return distil(trace, None)


def _file(desk: Desk, lesson: Lesson) -> None:
    """Only lessons that rsi wrote, and that nobody has edited since, are ever forgotten."""
    folder, database = desk.setup.workspace.lessons, desk.ledger.database
    own = [Lesson(*each) for each in (database.note(_NOTE) or {}).items()]
    own = [each for each in own if _is_as_written(desk, each)]
    if lesson.text in {each.text for each in own}:
        return
    for old in surplus(own, _credits(desk), MOST_KEPT - 1):
        (folder / old.name).unlink()
        own.remove(old)
    if not folder.exists():
        write_atomically(folder / ".gitignore", "*\n")
    database.set_note(_NOTE, {each.name: each.text for each in [*own, lesson]})
    write_atomically(folder / lesson.name, f"{lesson.text}\n")


def _is_as_written(desk: Desk, lesson: Lesson) -> bool:
    path = desk.setup.workspace.lessons / lesson.name
    return path.is_file() and path.read_bytes() == f"{lesson.text}\n".encode()


def _credits(desk: Desk) -> dict[str, Credit]:
    return {name: Credit(*counts) for name, counts in desk.ledger.proposals.credits().items()}
