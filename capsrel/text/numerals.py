"""The one numeral finder: where a line's numbers are, and what kind each one is."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from capsrel.text.notation import SPACES, read_number

AMOUNT = "amount"
_IDENTIFIERS = frozenset({"url", "ticker", "code", "version"})


class Numeral(NamedTuple):
    start: int
    end: int
    kind: str
    value: Decimal | None
    """Without sign or scale word. None for digits in a URL, ticker, code or version."""

    @property
    def is_amount(self) -> bool:
        """Only an amount can be exaggerated; years, dates, times, ranks and names cannot."""
        return self.kind == AMOUNT


_MONTH = (
    r"(?:(?i:january|february|april|june|july|august|september|october|november|december"
    r"|jan|feb|apr|jun|jul|aug|sept?|oct|nov|dec)|Mar(?:ch)?|MAR(?:CH)?|May|MAY)\b"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?:1[89]|20)\d\d"
_CURRENCY = r"(?i:rs|usd|eur|gbp|jpy|inr|cny|rmb|chf|cad|aud|hkd|sek|nok|dkk|rm|rp|tk|dm)"
_UNIT = (
    r"(?:[ ]?%|[ ]?(?i:percent|per[ ]cent|pct|pc|bps?|basis|points?|pts?|[kmb]|mm|mn|bn|tn|mln|bln"
    r"|thousand|million|billion|trillion|crores?|cr|lakhs?|dollars?|dlrs?|euros?|yen|yuan|pounds"
    r"|rupees|cents?|cts|shares|contracts|units|tonnes|tons|barrels|jobs|people|workers|employees"
    r"|miles|km|kg|feet|ft|acres|years|days|hours|times)\b)"
)
_COMMON_FRACTION = (
    r"(?:1/[234]|2/3|3/4|[1357]/8|1?[13579]/16|[12]?[13579]/32)"  # even before a unit
)
_NO_MORE = rf"(?!\d|[.,]\d|{_UNIT})"

# Stretches of text whose digits are no amounts. Each starts at the beginning of a word.
_CONTEXTS = {
    "url": r"(?:https?://|www\.)\S+|[\w.+-]{1,64}@[\w-]+\.[\w.]+|[\w-]{1,63}\.(?:com|org|net)/\S*",
    "ticker": r"<(?=[\d.]{0,9}[A-Za-z])[\w.=^-]{1,20}>|\d{4,6}\.[A-Z]{1,2}\b|[@#]\d*[^\W\d]\w*",
    "date": (
        rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?(?!\d)|\d\d?/\d\d?/(?:{_YEAR}|\d\d){_NO_MORE}"
        rf"|\d\d?[-.]\d\d?[-.]{_YEAR}(?!\d)|\d\d?-\d\d?-\d\d{_NO_MORE}"
        rf"|{_MONTH}\.?[ ]{_DAY}(?:[-–]{_DAY})?{_NO_MORE}"
        rf"|(?<![$€£¥₹]){_DAY}[ -]{_MONTH}(?!\.?[ ]{_DAY}\b)"
    ),
    "time": (
        r"\d\d?(?::\d\d){1,2}(?!\d)|\d\d?(?:\.\d\d)?[ ]?(?i:[ap]\.?m)\b"
        r"|\d{4}[ ](?:GMT|UTC|E[DS]?T)\b"
    ),
    "fraction": rf"(?<![$€£¥₹])(?:\d\d?/\d\d?{_NO_MORE}|{_COMMON_FRACTION}(?!\d|[.,]\d))",
    "year": rf"(?<![$€£¥₹]){_YEAR}[-–/](?:{_YEAR}|\d\d){_NO_MORE}|(?<=['’])\d\d{_NO_MORE}",
    "rank": rf"(?:No\.[ ]?|NO\.[ ]?|#)\d+{_NO_MORE}",
    "name": (
        r"(?i:S&P[ ]?(?:500|400|600)|(?:FTSE|Nasdaq)[ -]?(?:100|250)|Russell[ ]?[123]000|CAC[ ]40"
        r"|Nikkei[ ]225|Stoxx[ ](?:600|50)|ASX[ ]200|CSI[ ]300|Nifty[ ]?50|Fortune[ ]500"
        r"|Office[ ]365|(?:Boeing[ ]7\d7)|(?:iPhone|iOS|Windows|PlayStation|Xbox|Phase|Chapter)"
        rf"[ ]\d{{1,3}}(?:\.\d)?){_NO_MORE}|Model[ ]3{_NO_MORE}"
    ),
    "code": (
        rf"(?!{_CURRENCY}\d)[^\W\d_]+\d\w*(?:\.\d+)*|[A-Z]{{1,8}}-\d+{_NO_MORE}\w*"
        r"|(?i:covid-19|(?:10|8|20)-[kqf]\b|401\(?k\b)"
    ),
}
_NUMBER = rf"\d{{1,3}}(?:[{SPACES}]\d{{3}}){{1,6}}(?!\d|,\d{{3}})(?:[.,]\d+)?|\d+(?:[.,]\d+)*"
_DIGIT_NEAR = r"(?=[^\s\d]{0,40}+(?:\S| \d))"  # spares most words the contexts' patterns
_SCANNER = re.compile(
    rf"(?<!\w)(?=\S){_DIGIT_NEAR}(?:"
    + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _CONTEXTS.items())
    + rf")|(?P<number>{_NUMBER}|(?<![\w.])\.\d+)"
)
_DIGIT, _DIGITS = re.compile(r"\d"), re.compile(r"\d+(?:\.\d+)?")
_SUFFIX = re.compile(r"[^\W\d_]\w{0,20}")
_AFTER_CURRENCY = re.compile(rf"(?:[$€£¥₹]|\b{_CURRENCY}\.?)[ ]?[(+−-]?$")
_BEFORE_UNIT = re.compile(_UNIT)
_BEFORE_WORD = re.compile(rf"{_UNIT}|[ ][a-z]{{2}}")
_YEAR_ALONE = re.compile(_YEAR)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*[mK]")


@lru_cache(maxsize=4)  # a line is asked about once for each of its examples
def find_numerals(line: str) -> tuple[Numeral, ...]:
    """Every numeral of a line, from left to right."""
    line = uncoloured(line)
    numerals: list[Numeral] = []
    for match in _scan(line):
        if match.lastgroup == "number":
            numerals += _numbers(line, *match.span())
        else:
            for digits in _DIGITS.finditer(line, *match.span()):
                numerals.append(_numeral(line, *digits.span(), kind=str(match.lastgroup)))
    return tuple(numerals)


def uncoloured(text: str) -> str:
    """A terminal's colour codes hold digits. Blanks take their place, so that offsets hold."""
    return _COLOUR_CODE.sub(lambda code: " " * len(code[0]), text)


def _scan(line: str) -> Iterator[re.Match[str]]:
    """No match that holds a digit starts before the word ahead of that digit's own."""
    position = 0
    while digit := _DIGIT.search(line, position):
        space = line.rfind(" ", position, digit.start())
        start = max(line.rfind(" ", position, max(space, 0)), position)
        matches = _SCANNER.finditer(line, start)
        if not (match := next((m for m in matches if m.end() > digit.start()), None)):
            return
        position = match.end()
        yield match


def looks_like_year(text: str) -> bool:
    return _YEAR_ALONE.fullmatch(text) is not None


def _numeral(line: str, start: int, end: int, kind: str) -> Numeral:
    written = None if kind in _IDENTIFIERS else read_number(line[start:end])
    return Numeral(start, end, kind, written.value if written else None)


def _numbers(line: str, start: int, end: int) -> Iterator[Numeral]:
    """A run of digits and separators is one number, a list of them, or an identifier."""
    text = line[start:end]
    if read_number(text) and (" " not in text or _spaces_group(text, line, end)):
        yield _numeral(line, start, end, _kind(line, start, end))
    elif separator := next((mark for mark in f"{SPACES}," if mark in text), None):
        for part in text.split(separator):
            yield from _numbers(line, start, start + len(part))
            start += len(part) + 1
    else:
        yield Numeral(start, end, "version" if "." in text else "code", None)


def _spaces_group(text: str, line: str, end: int) -> bool:
    """Whether plain spaces group one number (816 000), or part a row of prices (530 535)."""
    first, second, *_ = text.split()
    if " 0" in text:
        return True
    alike = 0.75 < int(first) / max(int(second[:3]), 1) < 1.33
    apart = alike or second == "100" or line.startswith("%", end)  # "Top 10 100 calorie snacks"
    return not apart and _BEFORE_WORD.match(line, end) is not None


def _kind(line: str, start: int, end: int) -> str:
    text = line[start:end]
    priced = _AFTER_CURRENCY.search(line, max(start - 6, 0), start)
    if priced or _BEFORE_UNIT.match(line, end) or not text.isdigit():
        return AMOUNT
    glued = _SUFFIX.match(line, end)
    suffix = glued[0] if glued else ""
    if suffix.lower() in ("st", "nd", "rd", "th"):
        return "rank"
    if (looks_like_year(text) and suffix in ("", "s", "S")) or (suffix == "s" and text[-1] == "0"):
        return "year"
    # 40mph, 64GB and 25x are amounts; 5G, 3D, 2Q14 and 007 are labels.
    lone_capital = len(suffix) == 1 and suffix.isupper() and not (suffix == "X" and len(text) < 3)
    if lone_capital or (suffix and not suffix.isalpha()) or (len(text) > 1 and text[0] == "0"):
        return "code"
    return AMOUNT
