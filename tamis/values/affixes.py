"""Pairs of words that are a typo apart, but are made from one stem by starts or ends that have a meaning.

>>> are_opposites("northampton", "southampton"), are_counterparts("francesco", "francesca")
(True, True)
"""

_SHORTEST_STEM = 4

_OPPOSITE_STARTS = "north/south east/west hyper/hypo micro/macro inter/intra endo/exo in/ex im/ex in/de en/de ab/ad a/"
_COUNTERPART_ENDS = "a/o a/ а/ ة/ ina/ian er/ee ate/ite ate/ide ite/ide"


def _both_ways(pairs: str) -> frozenset[tuple[str, str]]:
    parted = [pair.partition("/") for pair in pairs.split()]
    return frozenset(pair for one, _, other in parted for pair in ((one, other), (other, one)))


_STARTS, _ENDS = _both_ways(_OPPOSITE_STARTS), _both_ways(_COUNTERPART_ENDS)
_ANY_START = tuple(start for start, _ in _STARTS if start)
_LONGEST_END = max(len(end) for end, _ in _ENDS)


def are_opposites(one: str, other: str) -> bool:
    """Whether the words differ only by starts that contradict each other, as "typical" and "atypical" do."""
    if not (one.startswith(_ANY_START) or other.startswith(_ANY_START)):
        return False
    return any(
        one.startswith(ours) and len(stem := one[len(ours) :]) >= _SHORTEST_STEM and other == theirs + stem
        for ours, theirs in _STARTS
    )


def are_counterparts(one: str, other: str) -> bool:
    """Whether only the ends differ, as in a man's name and a woman's, employer and employee, or two salts."""
    if one[-_LONGEST_END:] == other[-_LONGEST_END:] or not other.startswith(one[:-_LONGEST_END]):
        return False
    return any(
        one.endswith(ours) and len(stem := one.removesuffix(ours)) >= _SHORTEST_STEM and other == stem + theirs
        for ours, theirs in _ENDS
    )
