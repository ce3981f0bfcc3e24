"""No state passes from one run to the next, though they share a worker."""

import os
import uuid

from hypothesis import given
from hypothesis import strategies as st

from tests.runs.helpers import answer_of, solver

LISTING = """
    files = {}
    for folder, inner, names in os.walk(".", followlinks=True):
        assert inner or names
        files.update({f"{folder}/{n}"[2:]: open(f"{folder}/{n}").read() for n in names})
    del files["solve.py"]
    return files
"""
FILES = st.fixed_dictionaries(
    {}, optional=dict.fromkeys(["a", "a/b", "a/c/d", "e/f", "g"], st.sampled_from(["1", "2"]))
).filter(lambda files: "a" not in files or not {"a/b", "a/c/d"} & files.keys())


@given(FILES)
def test_a_run_sees_exactly_its_own_tree(runner, files):
    assert answer_of(runner.run(solver(LISTING, files), 0)) == files


def test_random_numbers_differ_from_run_to_run(runner):
    dice = solver("import random, numpy\nreturn [random.random(), numpy.random.rand()]")
    assert len({n for _ in range(3) for n in answer_of(runner.run(dice, 0))}) == 6


def test_nothing_that_a_run_leaves_reaches_the_next(runner):
    body = """
        import math
        seen = [sorted(os.listdir()), open("data").read(), hasattr(math, "x"), os.getenv("X")]
        math.x = os.environ["X"] = "left"
        os.remove("data")
        open("note", "w").write("left")
        os.symlink("note", "data")
        os.makedirs("locked/in")
        for _ in range(1100):
            os.mkdir("d")
            os.chdir("d")
        os.chdir(os.environ["HOME"])
        os.chmod("locked", 0)
        return seen if x else 1 / 0
    """
    litterer = solver(body, {"data": "mine"})
    runner.run(litterer, False)
    gentle = solver(body.replace("1100", "1").replace('"locked", 0', '"note", 0'), {"data": "mine"})
    for _ in range(2):
        assert answer_of(runner.run(gentle, True)) == [["data", "solve.py"], "mine", False, None]


def test_a_run_cannot_hide_its_litter_or_change_the_tree(runner):
    for body in ("open('n', 'w')\nos.utime('.', (0, 0))", "open('solve.py', 'a')"):
        assert "PermissionError" in runner.run(solver(body), 0).error
    assert answer_of(runner.run(solver("return os.listdir()"), 0)) == ["solve.py"]


def test_an_earlier_instance_or_answer_is_not_in_memory(runner):
    secret = uuid.uuid4().hex
    assert answer_of(runner.run(solver("print(x)\nreturn x"), secret)) == secret
    body = """
        import re
        pattern, memory = re.compile(f"{x[0]}(?={x[1]})".encode()), open("/proc/self/mem", "rb")
        for line in open("/proc/self/maps").readlines():
            start, end = (int(n, 16) for n in line.split()[0].split("-"))
            if "rw" in line[:40] and pattern.search(os.pread(memory.fileno(), end - start, start)):
                return True
        return False
    """
    assert answer_of(runner.run(solver(body), [secret[:16], secret[16:]])) is False
    assert answer_of(runner.run(solver(body), [secret[:16], secret[16:], secret])) is True


def test_a_run_holds_only_its_own_streams(runner):
    body = "return [fd for fd in range(1024) if os.path.exists(f'/proc/self/fd/{fd}')]"
    assert answer_of(runner.run(solver(body), 0)) == [0, 1, 2, 3]


def test_runs_leak_no_descriptors_in_the_loop(runner):
    def open_after(runs):
        for _ in range(runs):
            runner.run(solver("return 1"), 0)
        return len(os.listdir("/proc/self/fd"))  # noqa: PTH208

    assert open_after(1) >= open_after(60)
