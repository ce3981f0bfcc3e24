"""Picks phrases one at a time. Whatever the formula returns, the dictionary is valid.

The phrases on offer are repeated runs of whole words that would still save space. Ties go to the
phrase that the log shows first.
"""

import math  # noqa: F401 (for the formula)
import re
from collections import Counter

CODE = "\n\n"
MOST_WORDS = 12


def phrase_priority(uses, length, words):
    """Priority of a phrase as the next in the dictionary. The highest is chosen.

    uses: how often the phrase occurs in what earlier phrases have left of the log, 2 or more.
    length: its length in characters. Each use shrinks to 2 characters.
    words: how many words it holds.
    """
    # rsi:begin phrase_priority
    return min(uses, length)
    # rsi:end


def solve(instance):
    text, phrases = "\n".join(instance["lines"]), []
    offered = repeated_runs(instance["lines"])
    while len(phrases) < instance["max_phrases"]:
        uses = {phrase: text.count(phrase) for phrase in offered}
        offered = {p: n for p, n in offered.items() if uses[p] * (len(p) - len(CODE)) > len(p) + 1}
        if not offered:
            break
        phrases.append(max(offered, key=lambda p: phrase_priority(uses[p], len(p), offered[p])))
        text = text.replace(phrases[-1], CODE)
    return phrases


def repeated_runs(lines):
    """Each repeated run of words, with the marks that follow them, and its number of words."""
    runs = Counter(
        tuple(words[start:end])
        for words in (re.findall(r"\w+\W*", line) for line in lines)
        for start in range(len(words))
        for end in range(start + 1, min(start + MOST_WORDS, len(words)) + 1)
    )
    return {"".join(run): len(run) for run, count in runs.items() if count > 1}
