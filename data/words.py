"""Counts, as a message says them."""


def counted(count: float, noun: str) -> str:
    """1 exam, or 1,200 exams."""
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"
