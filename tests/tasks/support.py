"""What the tests of tasks share."""

from hypothesis import strategies as st

from rsi.tasks.builtin import bin_packing, van_dispatch

ROUTING, PACKING = van_dispatch.TASK, bin_packing.TASK

SPELLINGS = {
    "plain": str,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding": lambda text: "\n" + text.replace("\n", "  \n\n "),
    "no-final-newline": str.rstrip,
}

junk = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 8)
    | st.sampled_from([10**30, -(10**400), 1.0, 2.0])
    | st.floats()
    | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


def solve_function(tree):
    names = {}
    exec(tree["solve.py"].data, names)
    return names["solve"]


def assert_one_line(error, *parts):
    message = str(error.value)
    assert message.isprintable()
    for part in parts:
        assert part in message
