"""Counts and lists, as a message says them."""


def counted(count: float, noun: str) -> str:
    """1 exam, or 1,200 exams."""
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"


def first_few(items: list[str], separator: str = ", ", most: int = 20) -> str:
    """All of a short list, or the start of a long one and how many more there are."""
    shown = separator.join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
