"""What the built-in graders share."""

from rsi.tasks.faults import shown
from rsi.tasks.task import Invalid


def scaled(cost: float, baseline: float, reference: float) -> float:
    """0 at the baseline's cost or worse, 1 at the reference's, and more beyond it."""
    if baseline <= reference:
        return float(cost <= reference)
    return max(0.0, (baseline - cost) / (baseline - reference))


def partition(answer: object, members: range, group: str, member: str) -> list[list[int]]:
    """The answer, if it is non-empty lists that hold each of `members` once between them."""
    if not isinstance(answer, list):
        raise Invalid(f"the answer must be a list of {group}s, not {shown(answer)}")
    missing = set(members)
    for place, entries in enumerate(answer, 1):
        if not isinstance(entries, list) or not entries:
            raise Invalid(
                f"{group} {place} must be a non-empty list of {member}s, not {shown(entries)}"
            )
        for entry in entries:
            if type(entry) is not int or entry not in members:
                raise Invalid(
                    f"{group} {place} holds {shown(entry)}, but {member}s are "
                    f"the integers {members.start} to {members.stop - 1}"
                )
            if entry not in missing:
                raise Invalid(f"{member} {entry} appears twice")
            missing.remove(entry)
    if missing:
        raise Invalid(f"{member} {min(missing)} is in no {group} ({len(missing)} missing in all)")
    return answer
