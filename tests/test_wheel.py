import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHIPPED = {"rsi": "rsi", "solvers": "rsi/solvers"}


def files_under(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in found if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name in SHIPPED:
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, "--target", target, source], check=True
    )
    return target


def test_an_installed_copy_has_every_file_and_plays_the_demo_with_a_real_model(installed, tmp_path):
    for name, place in SHIPPED.items():
        assert files_under(ROOT / name) <= files_under(installed / place)

    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    command = ["-m", "rsi", "demo", "--seconds", "25", "--model", model]
    said = subprocess.check_output(
        [sys.executable, *command],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": installed},
        text=True,
    )

    assert "+    return " in said
    assert "Kept as v1: +0." in said
    assert "interval" in said
    assert "nearest neighbour" in said
    assert subprocess.check_output(["git", "-C", tmp_path / "rsi-demo", "tag"]) == b"v0\nv1\n"
