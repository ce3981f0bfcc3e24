"""A folder of lessons, one plain file each, that the user may read, edit and add to."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rsi.errors import UsageError
from rsi.propose.lessons.distil import LESSON_CHARS
from rsi.text import one_line

SHOWN = 5
MOST_FILES = 1_000
MOST_BYTES = 100_000
WORD = re.compile(r"[^\W\d_]{3,}")


@dataclass(frozen=True)
class Lesson:
    name: str  # of its file
    text: str


@dataclass(frozen=True)
class Credit:
    """How often a lesson was shown, and how often the work then went well."""

    shown: int = 0
    helped: int = 0

    @property
    def worth(self) -> float:
        """A new lesson starts at a half, so it gets its turn."""
        return (self.helped + 1) / (self.shown + 2)


def read_lessons(folder: Path) -> list[Lesson]:
    """In order of name. Links are passed over: they could lead to what a proposer may not see."""
    paths = [
        path
        for path in sorted(folder.glob("[!.]*"))
        if path.suffix.lower() in (".md", ".txt") and path.is_file() and not path.is_symlink()
    ]
    if len(paths) > MOST_FILES:
        raise UsageError(f"{folder} holds over {MOST_FILES:,} lessons; remove some")
    return [Lesson(path.name, text) for path in paths if (text := _read(path))]


def most_relevant(
    lessons: Sequence[Lesson], situation: str, credits: Mapping[str, Credit], most: int = SHOWN
) -> list[Lesson]:
    """By the rare words that a lesson shares with the situation, weighted by its credit."""
    words = {lesson: _words(lesson.text) for lesson in lessons}
    counts = Counter(word for own in words.values() for word in own)
    wanted = _words(situation)

    def rank(lesson: Lesson) -> float:
        shared = sum(math.log1p(len(lessons) / counts[word]) for word in words[lesson] & wanted)
        relevance = 0.1 + shared / math.sqrt(1 + len(words[lesson]))
        return relevance * credits.get(lesson.name, Credit()).worth

    return sorted(lessons, key=rank)[::-1][:most]


def surplus(lessons: Sequence[Lesson], credits: Mapping[str, Credit], most: int) -> list[Lesson]:
    """Those to forget so that `most` remain: the least credited, and of equals the first."""
    ranked = sorted(lessons, key=lambda lesson: credits.get(lesson.name, Credit()).worth)
    return ranked[: max(len(lessons) - most, 0)]


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UsageError(f"{path} is over {MOST_BYTES:,} bytes; a lesson is a few sentences")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; mend or remove it") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8")
    return one_line(text, LESSON_CHARS)


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.casefold()))
