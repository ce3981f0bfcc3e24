import pytest

from rsi.errors import UsageError
from rsi.propose.bounds import code_growth, fingerprint, out_of_bounds, require_change
from rsi.propose.proposer import ProposalFailed
from rsi.propose.regions import is_editable, regions_of
from rsi.trees.tree import File, Tree
from tests.propose.parts import MARKED, PLAIN, brief_of, tree_of


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.py", "src/a.py", "a.txt"),
        ("solve.py", "solve.py", "tests/solve.py"),
        ("./src/", "src/deep/a.c", "src2/a.c"),
        ("src/**/*.py", "src/a.py", "a.py"),
    ],
)
def test_editable_globs(glob, inside, outside):
    assert is_editable(inside, [glob])
    assert not is_editable(outside, [glob])


@pytest.mark.parametrize("change", [File(b"2"), File(b"1", executable=True), None])
def test_a_file_that_is_not_editable_cannot_change_in_any_way(change):
    parent = tree_of({"solve.py": PLAIN, "limit.txt": "1"})
    tree = parent.changed({"limit.txt": change})
    assert "limit.txt is not editable" in out_of_bounds(parent, tree, ["*.py"])
    assert out_of_bounds(parent, tree, ["*"]) is None


def test_the_body_of_a_region_may_grow():
    tree = tree_of(MARKED.replace("return 0", "x = age\n    return x"))
    assert out_of_bounds(tree_of(MARKED), tree, ["*"]) is None


@pytest.mark.parametrize(
    "files",
    [
        MARKED.replace("urgency(2)", "urgency(3)"),
        MARKED.replace("begin cost", "begin price"),
        MARKED.replace("    # rsi:end\n", "", 1),
        MARKED.replace("return 0", "# rsi:end\n    # rsi:begin more\n    return 1"),
        MARKED.replace("\n", "\r\n"),
        PLAIN,
        {},
        {"solve.py": MARKED, "math.py": "pi = 3"},
    ],
)
def test_where_regions_are_marked_nothing_else_may_change(files):
    assert out_of_bounds(tree_of(MARKED), tree_of(files), ["*"])


def test_a_proposal_cannot_lock_the_solver_by_adding_markers():
    assert "markers" in out_of_bounds(tree_of(PLAIN), tree_of(MARKED), ["*"])


@pytest.mark.parametrize("comment", ["# {}", "\t// {}", "/* {} */", "<!-- {} -->", "# --- {} ---"])
def test_markers_are_found_in_any_comment_syntax(comment):
    text = "\n".join([comment.format("rsi:begin core"), "x", comment.format("rsi:end")])
    [region] = regions_of(tree_of({"a.c": "\ufeff" + text}), ["*"])
    assert (region.name, region.start, region.stop) == ("core", 1, 2)


def test_openevolves_markers_are_regions_too():
    source = "A = 1\n# EVOLVE-BLOCK-START\nB = 2\n# EVOLVE-BLOCK-END\n"
    parent = tree_of(source)
    assert [region.name for region in regions_of(tree_of(source * 2), ["*"])] == [
        "block-1",
        "block-2",
    ]
    assert out_of_bounds(parent, tree_of(source.replace("B = 2", "B = 3")), ["*"]) is None
    assert "outside" in out_of_bounds(parent, tree_of(source.replace("A = 1", "A = 3")), ["*"])
    unclosed = tree_of(source.replace("# EVOLVE-BLOCK-END", ""))
    assert "START has no EVOLVE-BLOCK-END" in out_of_bounds(parent, unclosed, ["*"])


def test_a_marker_in_a_string_or_a_sentence_is_none():
    assert regions_of(tree_of('"# rsi:begin a"\n# Code after rsi:begin may change\n'), ["*"]) == []


def test_unpaired_markers_in_the_users_solver_name_their_line():
    with pytest.raises(UsageError, match=r"solve\.py:6: rsi:begin urgency has no rsi:end"):
        regions_of(tree_of(MARKED.replace("    # rsi:end\n", "", 1)), ["*"])


@pytest.mark.parametrize("source", ["def f(:", "x = '\0'", "x = " + "(" * 500, "-" * 9000 + "1"])
def test_changed_python_must_parse(source):
    assert "does not parse" in out_of_bounds(tree_of(PLAIN), tree_of(source), ["*"])


def test_syntax_of_another_python_is_not_refused():
    future = "def solve(x) requires x:\n    return 1\n"
    assert out_of_bounds(tree_of(PLAIN), tree_of(future), ["*"], own_python=True) is None
    assert out_of_bounds(tree_of(future), tree_of(future + "y = 2\n"), ["*"]) is None
    require_change(tree_of(PLAIN), tree_of(future), brief_of(python="/opt/python").solver)


def test_the_entry_point_must_remain():
    with pytest.raises(ProposalFailed, match="entry point"):
        require_change(tree_of(PLAIN), tree_of("def other(): ..."), brief_of().solver)


@pytest.mark.parametrize(
    "source",
    [
        "# Faster now\n" + PLAIN,
        PLAIN.replace("    ", "\t").replace("\n", "\r\n"),
        PLAIN.replace("x > 0", "(x>\n0)"),
    ],
)
def test_comments_and_layout_make_no_new_solver(source):
    assert fingerprint(tree_of(source)) == fingerprint(tree_of(PLAIN))
    with pytest.raises(ProposalFailed, match="no-change"):
        require_change(tree_of(PLAIN), tree_of(source), brief_of().solver)


def test_size_counts_code_and_not_what_explains_it():
    explained = {"solve.py": f'"""Why."""\n# How.\n{PLAIN}', "README.md": "Hi", "LICENSE": "MIT"}
    assert code_growth(tree_of(PLAIN), tree_of(explained)) == 0
    assert code_growth(tree_of(PLAIN), tree_of(PLAIN.replace(" + math.pi", ""))) < 0
    assert code_growth(tree_of(PLAIN), more := tree_of({"solve.py": PLAIN, "a.c": "int x;"})) == 2
    assert code_growth(more, tree_of(PLAIN)) == -2


def test_whatever_can_alter_a_run_alters_the_fingerprint():
    trees = [
        tree_of(PLAIN),
        tree_of(PLAIN.replace("return 0", "return 0.0")),
        tree_of('"""A prompt may live in a docstring."""\n' + PLAIN),
        tree_of("#!/usr/bin/pypy\n" + PLAIN),
        tree_of({"other.py": PLAIN}),
        Tree({"solve.py": File(PLAIN.encode(), executable=True)}),
        *(tree_of({"prompt.txt": text}) for text in ("a", "a # b")),
        *(tree_of(text) for text in ("def (", "def ((")),
    ]
    assert len(set(map(fingerprint, trees))) == len(trees)
