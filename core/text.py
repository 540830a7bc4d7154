"""Numbers and lists in words, the same in the terminal, the page and the panel."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def size_text(size: float) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if abs(size) >= factor:
            return f"{size / factor:,.{int(abs(size) < 100 * factor)}f} {unit}"
    return f"{size:.0f} B"


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.{int(abs(share) < 0.095)}%}"


def listed(names: Sequence[str], most: int = 3) -> str:
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


def sentence(words: object) -> str:
    """Such as an error's message, with a capital."""
    text = str(words)
    return text[:1].upper() + text[1:]
