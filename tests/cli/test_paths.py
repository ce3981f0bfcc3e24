import pytest


@pytest.mark.parametrize("command", ["service install", "cluster certificates"])
def test_a_relative_dir_starts_at_the_folder_given_to_c(toy, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    toy.rsi(*command.split(), "--dir", "written")
    assert any((toy.root / "written").iterdir())
    assert not (tmp_path / "written").exists()
