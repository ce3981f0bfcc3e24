import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.runs.answer import NoAnswer, read_answer

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
CHATTER = st.lists(
    st.sampled_from(
        [
            "step 1",
            "[debug] x",
            "[12:00:01] go",
            "{'a': 1}",
            "3 left",
            "",
            "-----",
            '"open',
            "null!",
        ]
    )
)


@given(VALUES, CHATTER, CHATTER, st.sampled_from([None, 0, 2]), st.sampled_from(["\n", "\r\n"]))
def test_an_answer_is_found_among_debugging_lines(answer, before, after, indent, newline):
    text = "\n".join([*before, json.dumps(answer, indent=indent), *after])
    assert read_answer(text.replace("\n", newline)) == answer


@given(st.text('[]{}",:1e9-\\ud\n NaN'))
def test_any_output_gives_an_answer_or_a_reason(text):
    try:
        answer = read_answer(text)
    except NoAnswer:
        answer = None
    assert json.loads(json.dumps(answer, allow_nan=False)) == answer


def test_the_last_value_is_the_answer():
    assert read_answer("NaN\n[1]\n[0, 1\n[2]\ndone\n") == [2]


def test_a_flood_of_numbers_is_searched_only_so_far():
    assert read_answer("1\n" * 300_000 + "[2]\n") == [2]
    with pytest.raises(NoAnswer, match="print the answer last"):
        read_answer("1\n" * 300_000 + "done")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "no answer"),
        ("[\n  1,\n  2\n", "no answer"),
        ("[1]\n[NaN]", "NaN"),
        ('{"a": -Infinity}', "infinite"),
        ("[1e999]", "infinite"),
        ('"\\ud800"', "Unicode"),
        pytest.param("9" * 5000, "digits", id="long"),
        pytest.param("[" * 101 + "]" * 101, "nested", id="deep"),
        pytest.param("[" * 100_000, "nested", id="bottomless"),
    ],
)
def test_what_is_not_plain_finite_json_is_refused(text, why):
    with pytest.raises(NoAnswer, match=why):
        read_answer(text)
