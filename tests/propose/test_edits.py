import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.propose.edits import Replace, Rewrite, apply_edits
from rsi.propose.prompts import fence
from rsi.propose.proposer import ProposalFailed
from rsi.propose.replies import read_reply
from rsi.propose.text import Text
from rsi.trees.tree import File, Tree
from tests.propose.parts import PLAIN, block, failure_of, text_of, tree_of

DOUBLED = PLAIN.replace("return x", "return 2 * x")
BLOCK = block("        return x", "        return 2 * x").lstrip("\n")
TWO_FILES = {"solve.py": PLAIN, "lib/util.py": "def half(x):\n    return x / 2\n"}


def edited(reply, files=PLAIN):
    tree = files if isinstance(files, Tree) else tree_of(files)
    return apply_edits(tree, read_reply(reply, tree).edits)


def failure(reply, files=PLAIN):
    return failure_of(edited, reply, files)


@pytest.mark.parametrize(
    "reply",
    [
        BLOCK,
        f"solve.py\n{BLOCK}",
        f"solve.py\n```python\n{BLOCK}```\nThat doubles it.",
        f"```python\nsolve.py\n{BLOCK}```",
        f"```python\n# solve.py\n{BLOCK}```",
        f"### `./solve.py`\n\n````\n{BLOCK}````",
        f"**File:** `solver/solve.py`\n{BLOCK}",
        f"I will change solve.py like so:\n{BLOCK}",
        f"solve.py\n```\n{BLOCK}```".replace("\n", "\r\n"),
        f"<think>Or:\n{block('import math', 'import os')}</think>\n{BLOCK}",
        f"Or:\n{block('import math', 'import os')}</think>\n{BLOCK}",
        f"In solve.py we have:\n```python\nreturn x\n```\nSo:\n{BLOCK}",
        BLOCK.replace("<<<<<<<", "<<<<<").replace("=======", "===== ").replace(">>>>>>> ", ">>>>>"),
        BLOCK.replace("SEARCH", "SEARCH solve.py"),
        f"solve.py\n```python\n{DOUBLED}```",
        f"The new `solve.py`:\n\n```python\n{DOUBLED}```\nRun:\n```bash\npython solve.py\n```",
        f"```python:solve.py\n{DOUBLED}```",
        f'```python title="solve.py"\n{DOUBLED}```',
        f"```python\n# solve.py\n{DOUBLED}```",
        f"~~~\nsolve.py\n{DOUBLED}~~~",
        "1. **solve.py**\n" + textwrap.indent(f"```python\n{DOUBLED}```", "   "),
    ],
)
def test_replies_are_read_as_models_write_them(reply):
    assert edited(reply, TWO_FILES) == tree_of(TWO_FILES | {"solve.py": DOUBLED})


def test_a_lone_fence_is_the_file_of_a_one_file_solver_only():
    reply = f"Better:\n```python\n{DOUBLED}```\nIt prints:\n```text\n7\n```"
    assert text_of(edited(reply)) == DOUBLED
    assert "path" in failure(reply, TWO_FILES).detail


@pytest.mark.parametrize(
    "new_file",
    [
        block("", "K = 2", "lib/k.py").replace("SEARCH\n\n", "SEARCH\n"),
        "lib/k.py\n```python\nK = 2\n```\n",
        "Also create `lib/k.py`:\n```python\nK = 2\n```\n",
    ],
)
def test_one_reply_may_edit_several_files_and_add_one(new_file):
    reply = f"```\nsolve.py\n{BLOCK}```\n{block('x / 2', 'x // 2', 'lib/util.py')}{new_file}"
    tree = edited(reply, TWO_FILES)
    assert text_of(tree) == DOUBLED
    assert text_of(tree, "lib/util.py") == "def half(x):\n    return x // 2\n"
    assert text_of(tree, "lib/k.py") == "K = 2\n"


@pytest.mark.parametrize(
    ("search", "replace"),
    [
        ("if x > 0:\n    return x", "if x > 1:\n    if x:\n        return x"),
        ("  if x > 0:\n    return x", "  if x > 1:\n    if x:\n      return x"),
        ("\tif x > 0:\n\t\treturn x", "\tif x > 1:\n\t\tif x:\n\t\t\treturn x"),
        ("if x > 0:\n        return x", "if x > 1:\n        if x:\n            return x"),
        ("if x>0:  \n\n  return x", "    if x > 1:\n        if x:\n            return x"),
        ("\nif x > 0:\n    return x\n", "\nif x > 1:\n    if x:\n        return x\n"),
    ],
)
def test_slips_of_indentation_are_mended_in_the_replacement_too(search, replace):
    wanted = PLAIN.replace("0:\n        return x", "1:\n        if x:\n            return x")
    assert text_of(edited(block(search, replace))) == wanted


def test_a_file_indented_with_tabs_stays_so():
    reply = block("if x > 0:\n    return x", "if x > 0:\n    if x:\n        return x")
    assert "\tif x > 0:\n\t\tif x:\n\t\t\treturn x\n" in text_of(
        edited(reply, PLAIN.replace("    ", "\t"))
    )


@pytest.mark.parametrize(
    ("reply", "kind", "clue"),
    [
        ("  \n", "empty", "empty"),
        ("<think>Let me see", "empty", "thought"),
        ("I would use a heap.", "no-edit", "SEARCH"),
        ("```diff\n-a\n+b\n```", "no-edit", "SEARCH"),
        (BLOCK + "<<<<<<< SEARCH\nimport math\n=======\nimp", "cut-off", "REPLACE"),
        ("solve.py\n```python\nimport math\n", "cut-off", "never closed"),
        (BLOCK + block("if x >= 0:", "if x:"), "bad-edit", "the nearest is 'if x > 0:'"),
        (block("return", "yield"), "bad-edit", "more than once (solve.py:6, solve.py:7"),
        (block("mat", "cmat"), "bad-edit", "matches nothing"),
        (block("a\n=======\nb", "c"), "bad-edit", "one ======="),
        (block("", "x = 1", "solve.py"), "bad-edit", "empty SEARCH"),
        (block("a", "b", "other.py"), "bad-edit", "no file other.py"),
        ("```python\nimport math\n# ... rest of the code unchanged\n```", "bad-edit", "skips"),
        ("```python\ndef solve(i):\n    return weight(i)\n```", "bad-edit", "uses weight"),
        ("../tasks.py\n```python\nx = 1\n```", "out-of-bounds", "not a plain path"),
        ("/tmp/a.py\n```python\nx = 1\n```", "out-of-bounds", "not a plain path"),
        (".git/hooks/a.sh\n```\nx\n```", "out-of-bounds", "not a plain path"),
    ],
)
def test_a_faulty_reply_is_a_named_failure_that_says_what_to_mend(reply, kind, clue):
    assert failure(reply).kind == kind
    assert clue in failure(reply).detail


def test_a_search_without_a_path_must_match_in_one_file():
    assert "a.py:6, b.py:6" in failure(BLOCK, {"a.py": PLAIN, "b.py": PLAIN}).detail


def test_a_binary_file_is_never_edited():
    assert "binary" in failure("w.bin\n```\nx\n```", {"w.bin": b"\0\1"}).detail


def test_fences_inside_a_file_do_not_cut_it_short():
    files = {"prompt.md": "Say:\n```\nx\n```\nEnd\n", "solve.py": PLAIN}
    nested = "Say:\n```json\ny\n```\nEnd\n"
    assert text_of(edited(f"prompt.md\n```md\n{nested}```", files), "prompt.md") == nested
    assert "longer fence" in failure("prompt.md\n```\nSay:\n```\ny\n```\nEnd\n```", files).detail


@pytest.mark.parametrize("opening", ["Aim higher", "Sure thing!\nAim higher", "# Plan\nAim higher"])
def test_a_reply_that_opens_with_a_plain_sentence_is_named_by_it(opening):
    reply = f"{opening}\n\n" + block("    return 0", "    return 1", "solve.py")
    assert read_reply(reply, tree_of(PLAIN)).summary == "Aim higher"


def test_the_summary_is_one_printable_line():
    reply = f"Sure, I can help.\n**Summary:** Double\tthe \x1b[31mweight\n{BLOCK}"
    assert read_reply(reply, tree_of(PLAIN)).summary == r"Double the \x1b[31mweight"


@pytest.mark.parametrize("reply", [BLOCK, f"```python\n{DOUBLED}```"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n", 3).encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.rstrip().encode(),
    ],
    ids=["crlf", "mixed", "bom", "no-final-newline"],
)
def test_an_edit_keeps_line_ends_and_the_executable_bit(reply, saved):
    tree = Tree({"solve.py": File(saved(PLAIN), executable=True)})
    assert edited(reply, tree)["solve.py"] == File(saved(DOUBLED), executable=True)


def test_a_block_keeps_bytes_that_are_not_utf8():
    tree = edited(BLOCK, {"solve.py": b"# caf\xe9\n" + PLAIN.encode()})
    assert tree["solve.py"].data == b"# caf\xe9\n" + DOUBLED.encode()


@st.composite
def spans(draw):
    depths = draw(st.lists(st.integers(0, 3), min_size=1, max_size=12))
    lines = ["    " * depth + f"step_{row}()" for row, depth in enumerate(depths)]
    start = draw(st.integers(0, len(lines) - 1))
    return lines, start, draw(st.integers(start + 1, len(lines)))


@given(spans(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "  ", "    "]), st.booleans())
def test_a_shifted_block_changes_exactly_its_own_lines(span, end, margin, trailing):
    lines, start, stop = span
    search = textwrap.indent(textwrap.dedent("\n".join(lines[start:stop])), margin)
    reply = block(search.replace(")", ") " if trailing else ")"), search.replace("step", "leap"))
    wanted = [
        *lines[:start],
        *(x.replace("step", "leap") for x in lines[start:stop]),
        *lines[stop:],
    ]
    assert text_of(edited(reply, end.join(lines) + end)) == end.join(wanted) + end


@given(spans(), st.integers(0, 1))
def test_one_failing_edit_fails_them_all(span, place):
    lines, start, stop = span
    edits = [Replace(None, tuple(lines[start:stop]), ("new()",))]
    edits.insert(place, Replace(None, ("absent()",), ()))
    with pytest.raises(ProposalFailed, match="absent"):
        apply_edits(tree_of("\n".join(lines)), edits)


@given(st.binary() | st.text("a\r\n\ufeff\x0c ").map(str.encode), st.booleans())
def test_any_file_survives_being_split_into_lines(data, executable):
    assert Text.of(File(data, executable)).file() == File(data, executable)


@given(st.lists(st.sampled_from(["```", "````py", "~~~", "text", "  ```", "a ` b"]), min_size=1))
def test_no_text_breaks_out_of_its_fence(lines):
    reply = "notes.md\n" + fence("\n".join(lines), "notes.md")
    assert read_reply(reply, tree_of(PLAIN)).edits == (Rewrite("notes.md", tuple(lines)),)


SCRAPS = [*BLOCK.split("\n"), "```", "```python", "solve.py", "../a.py", "</think>", "\ud800", "\0"]


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=8), max_size=14))
def test_any_reply_gives_a_tree_or_a_named_failure(lines):
    try:
        outcome = edited("\n".join(lines))
    except ProposalFailed as error:
        outcome = error
    assert isinstance(outcome, Tree) or outcome.detail
