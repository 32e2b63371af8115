"""The ways people write a number: reading one, and writing another value the same way."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

SPACES = " \u00a0\u2009\u202f"
MAX_DIGITS = 30  # anything longer is a serial number, not a quantity

# In order of preference, so that 1,234 is English and 1.234 a decimal.
_NOTATIONS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<whole>\d*)(?:(?P<point>\.)(?P<fraction>\d+))?",
        r"(?P<whole>(?!0)\d{1,3}(?:,\d{3})+)(?:(?P<point>\.)(?P<fraction>\d+))?",
        r"(?P<whole>(?!0)\d{1,2}(?:,\d{2})+,\d{3})(?:(?P<point>\.)(?P<fraction>\d+))?",
        r"(?P<whole>(?!0)\d{1,3}(?:\.\d{3})+)(?:(?P<point>,)(?P<fraction>\d+))?",
        rf"(?P<whole>\d{{1,3}}(?:[{SPACES}]\d{{3}})+)(?:(?P<point>[.,])(?P<fraction>\d+))?",
        r"(?P<whole>\d+)(?P<point>,)(?P<fraction>\d{1,2})",
        r"(?P<whole>0)(?P<point>,)(?P<fraction>\d+)",
    )
]


@dataclass(frozen=True, slots=True)
class Written:
    """A number's value, and the style that it was written in."""

    value: Decimal
    decimals: int
    point: str
    separator: str
    indian: bool
    bare_point: bool
    """As in `.75`."""

    def restyle(self, value: Decimal, decimals: int) -> str:
        """Another value in this one's style. It must already be rounded to `decimals`."""
        whole, _, fraction = f"{value:.{decimals}f}".partition(".")
        if self.separator:
            grouping = r"(?<=\d)(?=(?:\d\d)*\d{3}$)" if self.indian else r"(?<=\d)(?=(?:\d{3})+$)"
            whole = re.sub(grouping, self.separator, whole)
        if self.bare_point and whole == "0" and fraction:
            whole = ""
        return whole + self.point + fraction if fraction else whole


@lru_cache(maxsize=1 << 15)
def read_number(text: str) -> Written | None:
    """Digits with English, Indian, European or spaced grouping; None for anything else."""
    if not 0 < len(text) <= MAX_DIGITS:
        return None
    match = next(filter(None, (notation.fullmatch(text) for notation in _NOTATIONS)), None)
    if match is None:
        return None
    whole, fraction = match["whole"], match["fraction"] or ""
    groups = re.split(r"\D", whole)
    separator = whole[len(groups[0])] if len(groups) > 1 else ""
    return Written(
        value=Decimal(f"0{''.join(groups)}.{fraction}"),
        decimals=len(fraction),
        point=match["point"] or ("," if separator == "." else "."),
        separator=separator,
        indian=len(groups) > 2 and len(groups[1]) == 2,
        bare_point=not whole,
    )


def value_of(numeral: str) -> Decimal:
    """Of one that the finder has given a value."""
    written = read_number(numeral)
    assert written is not None
    return written.value


def magnitude(value: Decimal) -> int:
    """Numeracy-600K's class: 0 below one, then the digits before the point, up to 7."""
    return 0 if value < 1 else min(value.adjusted() + 1, 7)
