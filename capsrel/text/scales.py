"""Scale words and units, in the lower-cased tokens around a numeral."""

from collections.abc import Sequence


def _each(groups: dict[str, int]) -> dict[str, int]:
    return {word: value for words, value in groups.items() for word in words.split()}


_POWERS = _each(
    {
        "cent cents cts ct ¢ bp bps basis": -2,
        "k thousand": 3,
        "lakh lakhs lac lacs": 5,
        "million millions mln mn mil mio": 6,
        "crore crores cr": 7,
        "billion billions bln bn bil": 9,
        "trillion trillions tn trn trln tln": 12,
    }
)
_POWERS_OF_MONEY = _POWERS | _each({"m mm": 6, "b": 9, "t": 12})  # 5m may be metres
POWERS = (0, *sorted(set(_POWERS.values())))

CURRENCY = 1
UNITS = _each(
    {
        "$ € £ ¥ ₹ rs usd eur gbp jpy inr cny rmb chf cad aud hkd sek nok dkk": CURRENCY,
        "dollar dollars dlr dlrs euro euros pounds stg yen yuan rupees francs marks crowns": 2,
        "% percent pct pc": 3,
        "cent cents cts ct ¢ pence": 4,
        "bp bps basis": 5,
        "point points pt pts": 6,
        "vs versus against compared": 7,
        "share shares shr shrs": 8,
    }
)


def power_after(tokens: Sequence[str], place: int) -> int:
    """The power of ten that the next token gives a numeral: 6 for "mln", -2 for "cents"."""
    word = tokens[place + 1] if place + 1 < len(tokens) else ""
    if word not in _POWERS_OF_MONEY:
        return 0
    priced = any(UNITS.get(token) == CURRENCY for token in tokens[max(place - 3, 0) : place])
    return (_POWERS_OF_MONEY if priced else _POWERS).get(word, 0)
