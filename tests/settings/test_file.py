import pytest

from rsi.errors import UsageError
from rsi.settings.file import read_settings

CLEAN = '[solver]\ntimeout_s = 3\nread = ["data"]\n\n[gate]\nrule = "two-look"\n'


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "rsi.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_settings(path)

    return read


def test_an_empty_file_is_all_defaults(read):
    settings = read("")
    assert (settings.solver.entry, settings.proposer.kind) == ("solve.py:solve", "local")
    assert (settings.gate.rule, settings.schedule.cron) == ("sequential", "0 10 * * *")


def test_paths_start_at_the_workspace(read, tmp_path):
    assert read(CLEAN).solver.read == (tmp_path / "data",)


@pytest.mark.parametrize(
    "saved", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace(" ", "\t").strip()]
)
def test_a_file_as_editors_save_it_reads_the_same(read, saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[solver]\ntimeout = 3", r"\[solver\].*'timeout'.*'timeout_s'"),
        ("[budgets]\nusd_total = 3", "'budgets'.*'budget'"),
        ("[budget]\nrule = 'two-look'", r"rule .* under \[gate\]"),
        ("usd_total = 3", r"usd_total .* under \[budget\]"),
        ("[gate]\nrule = 'twolook'", r"\[gate\] rule.*'two-look'"),
        ("[budget]\nusd_total = -1", r"\[budget\] usd_total"),
        ("[budget]\nusd_total = nan", r"\[budget\] usd_total"),
        ("[budget]\nruns_per_round = true", "runs_per_round is no switch"),
        ("[budget]\nusd_total = 1,5", "line 2"),
        ("[solver]\ncommand = './solve'", "give a list"),
        ("solver = 3", "give a table"),
        ("[gate]\nrule = “two-look”", "line 2"),
        (CLEAN + "[solver]\nworkers = 1\n", "line 7.*move these keys under the first"),
        (CLEAN + 'rule = "sequential"\n', "line 7.*remove one of the two"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(read, content, said):
    with pytest.raises(UsageError, match=said) as error:
        read(content)
    assert "\n" not in str(error.value)


def test_a_key_pasted_in_place_of_its_variable_is_not_repeated(read):
    with pytest.raises(UsageError) as error:
        read("[proposer]\napi_key_env = 'sk-secret'")
    assert "sk-secret" not in str(error.value)
