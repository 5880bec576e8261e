"""EDUK, the edit distance using a keyboard, as Nuñez-Arcia, Díaz-de-la-Paz and García-Mendoza (2016) describe it.

An insertion, a deletion and a swap of neighbouring characters cost 1. A substitution costs the shortest path
between the two keys, so it never counts for more than the 2 of deleting one character and inserting the other.
The time is the product of the two lengths.

>>> keyboard = Keyboard(["qwerty"])
>>> word_distance("Rodrigues", "Rodriguez", keyboard), word_distance("Rodriguep", "Rodriguez", keyboard)
(1, 2)
>>> distance("García, Julio", "Julio García", keyboard)
1
"""

import re

from tamis.text.keyboard import Keyboard

_TOKEN = re.compile(r"[^\s,;]+")


def word_distance(first: str, second: str, keyboard: Keyboard) -> int:
    """EDUK between two strings taken whole."""
    before_last: list[int] = []
    last = list(range(len(second) + 1))
    for i, left in enumerate(first, 1):
        row = [i]
        for j, right in enumerate(second, 1):
            cost = min(last[j] + 1, row[j - 1] + 1, last[j - 1] + keyboard.steps(left, right))
            if i > 1 and j > 1 and left == second[j - 2] and right == first[i - 2]:
                cost = min(cost, before_last[j - 2] + 1)
            row.append(cost)
        before_last, last = last, row
    return last[-1]


def distance(first: str, second: str, keyboard: Keyboard) -> int:
    """EDUK between strings of several words: the sum of each word's distance to the nearest word of the other string.

    The sum is taken from both sides and the greater counts, so the result is symmetric and an extra word is never
    free. It is 0 only for equal strings, and 1 for the same words in another order.
    """
    if first == second:
        return 0
    left, right = _TOKEN.findall(first) or [""], _TOKEN.findall(second) or [""]
    table = [[word_distance(one, other, keyboard) for other in right] for one in left]
    return max(1, sum(map(min, table)), sum(map(min, zip(*table, strict=True))))
