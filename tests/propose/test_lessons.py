from threading import Event

import pytest

from rsi.errors import UsageError
from rsi.models.connect import connect
from rsi.propose.lessons.distil import LESSON_CHARS, Trace, distil
from rsi.propose.lessons.library import Credit, Lesson, most_relevant, read_lessons, surplus
from rsi.propose.proposer import Step
from rsi.settings.model import ModelSettings
from tests.scripted_model import Fault, MemoryAccount, ScriptedModel

STEPS = [
    Step("fetch", '{"day": "3/4"}', "dates are ISO 8601", "failed"),
    Step("fetch", '{"day": "2026-04-03"}', "12 rows"),
    Step("submit", '{"rows": 12}', "right", "final"),
]
TRACE = Trace("Count the rows", STEPS, "Solved")


def distilled(reply, trace=TRACE):
    with ScriptedModel([reply]) as server:
        settings = ModelSettings(**server.settings())
        with connect(settings, MemoryAccount(), Event(), lambda _: None) as model:
            return distil(trace, model), server.requests[0]


def test_the_model_gets_the_trace_in_a_turn_of_its_own():
    lesson, seen = distilled("Hm.\n\n**Lesson:** Give fetch\nISO dates.\n\nGood luck!")
    assert (lesson.text, lesson.by) == ("Give fetch ISO dates.", "model")
    assert "Error: dates are ISO 8601" in seen.prompt
    assert "tools" not in seen.body


@pytest.mark.parametrize("reply", ["Glad to help!", "Lesson: none", "", Fault(401)])
def test_if_the_model_writes_none_the_loop_does(reply):
    lesson, _ = distilled(reply)
    assert lesson.by == "loop"
    assert 'dates are ISO 8601. It then worked with {"day": "2026-04-03"}' in lesson.text


def test_a_lesson_and_its_prompt_are_bounded():
    trace = Trace("goal " * 9999, [Step("t", "a" * 9999, "r" * 9999, "failed")] * 999, "Lost")
    lesson, seen = distilled("Lesson: " + "word " * 999, trace)
    assert max(len(lesson.text), len(distil(trace, None).text)) <= LESSON_CHARS
    assert len(seen.prompt) < 25_000


def test_real_work_is_five_calls_or_a_verdict():
    assert not Trace("", STEPS + STEPS[:1], "").is_real_work
    assert Trace("", STEPS + STEPS[:2], "").is_real_work
    assert Trace("", [], "", judged=True).is_real_work


def test_lessons_are_ranked_by_relevance_and_then_by_credit():
    slow, stale, twin = lessons = [
        Lesson("a", "The inner loop causes time-outs."),
        Lesson("b", "The loads go stale after a swap."),
        Lesson("c", "The loads go stale after a move."),
    ]
    assert most_relevant(lessons, "time-outs in the loop", {}, 1) == [slow]
    for first, other in (stale, twin), (twin, stale):
        credits = {first.name: Credit(4, 3), other.name: Credit(4, 0)}
        assert most_relevant(lessons, "the loads are wrong", credits, 1) == [first]
        assert surplus(lessons, credits, 2) == [other]
    assert surplus(lessons, {}, 5) == []


def test_files_are_read_as_people_save_them_and_links_are_not_followed(tmp_path):
    (tmp_path / "mine.TXT").write_bytes("\ufeffPrefer\r\nheaps.\r\n".encode())
    for name in ("empty.md", ".#mine.md", "mine.md~"):
        (tmp_path / name).write_text(" " if name == "empty.md" else "litter")
    (tmp_path / "link.md").symlink_to(tmp_path / "mine.md~")
    assert read_lessons(tmp_path) == [Lesson("mine.TXT", "Prefer heaps.")]
    assert read_lessons(tmp_path / "absent") == []


@pytest.mark.parametrize(
    ("data", "fix"),
    [
        ("café".encode("latin-1"), "save it as UTF-8"),
        ("heaps".encode("utf-16-le"), "save it as UTF-8"),
        (b"x" * 200_000, "a few sentences"),
    ],
    ids=["latin-1", "utf-16", "huge"],
)
def test_a_file_that_is_no_lesson_is_named(tmp_path, data, fix):
    (tmp_path / "odd.md").write_bytes(data)
    with pytest.raises(UsageError, match=f"odd.md.*{fix}"):
        read_lessons(tmp_path)
