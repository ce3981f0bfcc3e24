from rsi.stats.describe import describe
from rsi.stats.rule import Rule


def test_the_two_look_rule_states_its_bars_and_counts():
    text = describe(Rule("two-look"), 12)
    for phrase in ("-0.15 or worse", "at least +0.05 and t of at least 1.28", "(72 in all)"):
        assert phrase in text
    assert "paired by task" in text
    assert "paired by instance" in describe(Rule("two-look"), 3)
    assert "16 runs per task (48 in all)" in describe(Rule("two-look"), 3)


def test_the_settings_in_force_are_the_ones_described():
    usual = describe(Rule(), 12)
    changed = Rule(second_look=False, margin=0.02, max_usd_per_task=0.5, false_keep=0.05)
    for phrase in ("second look is off", "margin of 0.02", "$0.5 a task", "about 5%", "older set"):
        assert phrase in describe(changed, 12, n_older=4)
        assert phrase not in usual
    assert "0.05 at an sd of 0.27" in usual
