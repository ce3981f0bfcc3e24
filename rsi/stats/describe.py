"""The gate's rules in Markdown, for RULES.md, from the constants that the gate uses."""

from rsi.stats import rule as rules
from rsi.stats.rule import Rule, total


def describe(rule: Rule, n_tasks: int, n_older: int = 0) -> str:
    """Sections with headings of the second level. They name no task."""
    smarter = _sequential if rule.name == "sequential" else _two_look
    sections = {
        "The pool": _pool(rule, n_tasks),
        "Smarter": smarter(rule, n_tasks),
        "Cheaper": _cheaper(rule, n_tasks),
        "Guards on every keep": _guards(rule, n_older),
    }
    return "\n".join(
        f"### {heading}\n\n" + "".join(f"- {point}\n" for point in points)
        for heading, points in sections.items()
    )


def _runs(usual: int, n_tasks: int) -> str:
    each = rules.per_task(usual, n_tasks)
    return f"{each} run{'s' * (each > 1)} per task ({each * n_tasks} in all)"


def _pool(rule: Rule, n_tasks: int) -> list[str]:
    points = [
        "Gain is the change in mean score on the hidden tasks, every task weighted equally.",
        f"Each round adds a reading of the incumbent to its pool: {_runs(rules.READING, n_tasks)}, "
        "on fresh instances.",
    ]
    if rule.name == "sequential":
        points.append("Old readings count only while they agree with recent ones.")
    return points


def _sequential(rule: Rule, n_tasks: int) -> list[str]:
    first = total(rules.FIRST_LOOK, n_tasks)
    return [
        "The rule is sequential: the candidate runs on the pool's instances, a few runs at a "
        "time, until the evidence is enough either way. The pool grows as needed.",
        f"Screen: {_runs(rules.SCREEN, n_tasks)}. A broken candidate can be refused halfway.",
        f"First look: up to {first} candidate runs in all, most on the noisiest tasks.",
        "Second look: further runs while the evidence is undecided, within the round's budget."
        if rule.second_look
        else "The second look is off: the verdict falls by the end of the first.",
        f"A candidate that is no better is kept at most about {rule.false_keep * 100:g}% of the "
        f"time. The test aims to keep a gain of {rules.usual_effect(n_tasks):.2f} times the noise "
        "left after pairing on instances 9 times in 10, and aims lower for a smaller claim.",
    ]


def _two_look(rule: Rule, n_tasks: int) -> list[str]:
    by_task = n_tasks >= rules.FEWEST_TASKS_TO_PAIR
    incumbent = _runs(rules.READING, n_tasks) if by_task else "the same instances"
    return [
        f"Screen: after {_runs(rules.SCREEN, n_tasks)}, a gain of {rules.SCREEN_GAIN} or worse "
        "ends it.",
        f"First look: {_runs(rules.FIRST_LOOK, n_tasks)}, the screen included, against the pool. "
        f"Gain and t are paired by {'task' if by_task else 'instance'}. A keep needs a gain of "
        f"at least {rules.KEEP_GAIN:+} and t of at least {rule.keep_t}.",
        f"Second look, after a miss with a gain of at least {rules.NEAR_GAIN:+} and t of at least "
        f"{rules.NEAR_T}: the candidate gets a further {_runs(rules.SECOND_LOOK, n_tasks)} and the "
        f"incumbent {incumbent}. The same bar then applies to everything pooled."
        if rule.second_look
        else "The second look is off.",
    ]


def _cheaper(rule: Rule, n_tasks: int) -> list[str]:
    margin = (
        f"{rules.MARGIN} times the noise left after pairing on instances, which is "
        f"{rules.MARGIN * 0.27:.2f} at an sd of 0.27 and nothing for a solver without noise"
        if rule.margin is None
        else f"{rule.margin:g}"
    )
    return [
        f"Cost per task is at least {rules.LEAST_SAVING:.0%} lower, and lower beyond its noise. "
        "Cost is dollars where the solver uses a model, else CPU time.",
        f"It is measured with the two solvers interleaved, on up to "
        f"{total(rules.COST_PAIRS, n_tasks)} fresh instances.",
        f"Quality is shown to be no worse, to within a margin of {margin}.",
        "That holds against the best generation so far too, so that small losses cannot add up.",
    ]


def _guards(rule: Rule, n_older: int) -> list[str]:
    points = [
        "No collapse on a single hidden task: a loss there that is larger than the task's run sd "
        "and than the mean gain on the tasks that gained, and that chance would show on some "
        f"task in {rules.FALSE_VETO:.0%} of gates or fewer. A task in doubt gets up to "
        f"{rules.COLLAPSE_RUNS} runs."
    ]
    if n_older:
        points.append(
            f"No loss on the older set beyond what chance shows in {rules.FALSE_VETO:.0%} of "
            f"gates, on up to {total(rules.OLDER_PAIRS, n_older)} fresh instances."
        )
    if rule.max_usd_per_task is not None:
        points.append(f"A mean cost of at most ${rule.max_usd_per_task:g} a task.")
    return points
