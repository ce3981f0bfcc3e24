"""Text from users, models and solvers, made safe to show."""


def printable(text: str) -> str:
    """With escape codes and other control characters spelt out; line breaks and tabs stay."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in "\n\t" else char.encode("unicode_escape").decode()
        for char in text
    )


def one_line(text: str, limit: int = 200) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def signed(gain: float) -> str:
    """Three decimals for scores near 1, and as many digits for any other scale."""
    if 999.5 <= abs(gain) < 1e9:
        return f"{gain:+,.0f}"
    return f"{gain:+.3f}" if gain == 0 or 0.005 <= abs(gain) < 10 else f"{gain:+.3g}"


def unsigned(difference: float) -> str:
    return signed(difference).lstrip("+-")


def span(interval: tuple[float, float] | None, level: float) -> str:
    if interval is None:
        return "too few runs for an interval"
    return f"{level:.0%} interval {signed(interval[0])} to {signed(interval[1])}"
