"""K-means over strings for a given k, as in Nuñez-Arcia, Díaz-de-la-Paz and García-Mendoza (2016).

Map assigns each spelling to its nearest centre by EDUK; reduce makes each cluster's best member its centre; and the
two repeat until no centre moves. The paper starts from random centres, and this from those it is given.

>>> counts = {"Lyon": 9, "Lyno": 2, "Nice": 5, "Nicr": 1}
>>> kmeans(counts, ["Lyno", "Nicr"], Keyboard(["qwerty"]))
{'Lyon': ['Lyon'], 'Lyno': ['Lyon'], 'Nice': ['Nice'], 'Nicr': ['Nice']}
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from rapidfuzz.fuzz import token_sort_ratio
from rapidfuzz.process import extract

from tamis.text import eduk
from tamis.text.keyboard import Keyboard
from tamis.text.normalise import fold
from tamis.values.edits.parsing import marks

MOST_ROUNDS = 10
SHORTLIST = 5
"""EDUK is slow, so it is taken only to the centres that a faster measure puts nearest, and for as many members."""

Distance = Callable[[str, str], int]


def kmeans(
    counts: Mapping[str, int],
    start: Sequence[str],
    keyboard: Keyboard,
    fixed: Collection[str] = (),
    likeliest: Mapping[str, str] | None = None,
) -> dict[str, list[str]]:
    """Each spelling's nearest centres: several on a tie, and none if no centre has its numbers and signs.

    The `fixed` centres never move. A spelling goes to the one that `likeliest` names for it, if that is a centre.
    """
    distance = cache(lambda one, other: max(int(one != other), eduk.distance(fold(one), fold(other), keyboard)))
    centres = list(start)
    for _ in range(MOST_ROUNDS):
        nearest = _map(counts, centres, distance, likeliest or {})
        members = defaultdict(list)
        for value, chosen in nearest.items():
            if len(chosen) == 1:
                members[chosen[0]].append(value)
        moved = [
            centre if centre in fixed else _medoid(centre, members[centre], counts, distance) for centre in centres
        ]
        if moved == centres:
            break
        centres = moved
    return nearest


def _map(
    counts: Mapping[str, int], centres: list[str], distance: Distance, likeliest: Mapping[str, str]
) -> dict[str, list[str]]:
    by_marks: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for centre in centres:
        by_marks[marks(centre)][centre] = fold(centre)
    nearest = {}
    for value in counts:
        allowed = by_marks[marks(value)]
        if chosen := [centre for centre in (value, likeliest.get(value, "")) if centre in allowed]:
            nearest[value] = chosen[:1]
            continue
        shortlist = [centre for _, _, centre in extract(fold(value), allowed, scorer=token_sort_ratio, limit=SHORTLIST)]
        least = min((distance(value, centre) for centre in shortlist), default=0)
        nearest[value] = [centre for centre in shortlist if distance(value, centre) == least]
    return nearest


def _medoid(centre: str, members: list[str], counts: Mapping[str, int], distance: Distance) -> str:
    """The member from which the cluster's records are least far in all. On a tie the centre stays."""
    if 2 * counts.get(centre, 0) >= sum(counts[member] for member in members):
        return centre
    commonest = sorted(members, key=lambda member: -counts[member])[:SHORTLIST]
    return min([centre, *commonest], key=lambda one: sum(counts[member] * distance(member, one) for member in members))
