"""Quantities in one unit for each dimension, so that equal amounts are spelled alike.

>>> in_base_units("olive oil 0.5 l, or 3x.25kg")
'olive oil 500 ml, or 3x250 g'
"""

import re
from decimal import Decimal

_UNITS = {
    spelling: (base, Decimal(factor))
    for base, factors in {
        "ml": {"ml": "1", "cl": "10", "dl": "100", "l ltr litre litres liter liters": "1000"},
        "g": {"mcg ug": "0.000001", "mg": "0.001", "g gr gram grams": "1", "kg kilo": "1000"},
        "mm": {"mm": "1", "cm": "10"},
        "gb": {"gb": "1", "tb": "1000"},
        "oz": {"oz ounce ounces": "1", "lb lbs": "16"},
    }.items()
    for spellings, factor in factors.items()
    for spelling in spellings.split()
}
HAS_QUANTITY = rf"\d ?(?:{'|'.join(_UNITS)})\b"
_QUANTITY = re.compile(
    rf"(?:(?<=\dx)|(?<![\w.,]))(\d{{0,12}}(?:\.\d{{1,9}}|,\d\d?)|\d{{1,12}}) ?({'|'.join(_UNITS)})\b"
)


def in_base_units(text: str) -> str:
    """The text must be in lower case."""
    return _QUANTITY.sub(_converted, text)


def _converted(found: re.Match[str]) -> str:
    base, factor = _UNITS[found[2]]
    return f"{(Decimal(found[1].replace(',', '.')) * factor).normalize():f} {base}"
