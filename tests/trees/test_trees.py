import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsi.trees.diff import unified_diff
from rsi.trees.merge import cherry_pick
from rsi.trees.tree import BadTree, File, Tree

LINES = [f"line {number}\n" for number in range(20)]


def text(**replaced):
    lines = [replaced.get(f"at{number}", line) for number, line in enumerate(LINES)]
    return Tree({"a.py": File("".join(lines).encode())})


def test_a_tree_has_the_hash_that_git_gives_it(tmp_path):
    names = ["a.b", "a/b", "a-b", "a0", "deep/er/é x.py"]
    tree = Tree({name: File(name.encode(), executable=name == "a0") for name in names})
    tree.write(tmp_path)
    script = "git init -q && git add . && git write-tree"
    assert subprocess.check_output(script, shell=True, cwd=tmp_path, text=True).strip() == tree.id
    assert Tree.read(tmp_path) == tree


PATHS = st.sampled_from(["a", "a/b", "a/b/c", "a/d", "a.b", "e/f", "é"])
FILES = st.builds(File, st.sampled_from([b"", b"x"]), st.booleans())


@given(st.lists(st.dictionaries(PATHS, st.none() | FILES, max_size=3), max_size=6))
def test_a_tree_reached_by_changes_is_the_tree_of_its_files(steps):
    tree = Tree({})
    for changes in steps:
        files = {path: file for path, file in {**tree, **changes}.items() if file}
        if any(other.startswith(f"{path}/") for path in files for other in files):
            with pytest.raises(BadTree, match="both a file and a folder"):
                tree.changed(changes)
            continue
        old, tree = tree, tree.changed(changes)
        assert (tree.id, list(tree.items())) == (Tree(files).id, sorted(files.items()))
        differing = [(path, file) for path, file in changes.items() if file != old.get(path)]
        assert list(tree.changes_since(old).items()) == sorted(differing)


@pytest.mark.parametrize("path", ["../x", "/x", "a//b", "a/./b", ".git/config", ".GIT/x", "a\nb"])
def test_a_path_that_leaves_the_solver_is_refused(path):
    for make in (Tree, text().changed):
        with pytest.raises(BadTree, match="not a plain path"):
            make({path: File(b"")})


def test_a_link_is_refused_and_litter_is_passed_over(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__/a.pyc").touch()
    assert not Tree.read(tmp_path)
    (tmp_path / "link").symlink_to(tmp_path.parent)
    with pytest.raises(BadTree, match="link is a link"):
        Tree.read(tmp_path)


@given(st.integers(0, 19), st.integers(0, 19), st.sampled_from(["", "x\n", "x\ny\n"]))
def test_changes_merge_unless_they_touch(first, second, replacement):
    ours, theirs = {f"at{first}": replacement}, {f"at{second}": "theirs\n"}
    merged = cherry_pick(text(**ours), text(), text(**theirs))
    assert merged == (text(**ours, **theirs) if abs(first - second) > 1 else None)


def test_a_change_already_made_is_not_made_twice():
    both = text(at3="new\n", at9="other\n")
    assert cherry_pick(both, text(), text(at3="new\n")) == both


def test_editing_a_deleted_file_is_a_conflict():
    assert cherry_pick(Tree({"b": File(b"")}), text(), text(at3="new\n")) is None


def test_a_diff_names_binary_files_and_shows_text():
    diff = unified_diff(text(), text(at3="new\n").changed({"b.bin": File(b"\0")}), context=0)
    assert diff.splitlines()[-3:] == ["-line 3", "+new", "Binary file b.bin differs"]
