"""Pairs of words that are a typo apart, but are made from one stem by starts or ends that have a meaning.

>>> are_opposites("northampton", "southampton"), are_counterparts("francesco", "francesca")
(True, True)
"""

from functools import lru_cache

_SHORTEST_STEM = 4
_REMEMBERED = 4_096

_OPPOSITE_STARTS = "north/south east/west hyper/hypo micro/macro inter/intra endo/exo in/ex im/ex in/de en/de ab/ad a/"
_COUNTERPART_ENDS = "a/o a/ а/ ة/ ina/ian er/ee ate/ite ate/ide ite/ide"


def _both_ways(pairs: str) -> frozenset[tuple[str, str]]:
    parted = [pair.partition("/") for pair in pairs.split()]
    return frozenset(pair for one, _, other in parted for pair in ((one, other), (other, one)))


_STARTS, _ENDS = _both_ways(_OPPOSITE_STARTS), _both_ways(_COUNTERPART_ENDS)


@lru_cache(_REMEMBERED)
def are_opposites(one: str, other: str) -> bool:
    """Whether the words differ only by starts that contradict each other, as "typical" and "atypical" do."""
    return any(
        one.startswith(ours) and len(stem := one[len(ours) :]) >= _SHORTEST_STEM and other == theirs + stem
        for ours, theirs in _STARTS
    )


@lru_cache(_REMEMBERED)
def are_counterparts(one: str, other: str) -> bool:
    """Whether only the ends differ, as in a man's name and a woman's, employer and employee, or two salts."""
    return any(
        one.endswith(ours) and len(stem := one.removesuffix(ours)) >= _SHORTEST_STEM and other == stem + theirs
        for ours, theirs in _ENDS
    )
