"""What is assumed of each kind of field before any data is seen. The first rows are judged by this alone."""

import numpy as np

from tamis.arrays import Floats
from tamis.dedup.kinds import Kind
from tamis.dedup.profile import Profile
from tamis.dedup.scoring import Story

# fmt: off
#                      equal  misspelled  contained  moved  close  similar  distant  different
_DUPLICATES = {
    Kind.TEXT:         (0.40,  0.10,       0.15,      0.01,  0.15,  0.10,    0.06,    0.03),
    Kind.PERSON:       (0.65,  0.15,       0.10,      0.02,  0.02,  0.015,   0.015,   0.03),
    Kind.ORGANISATION: (0.45,  0.12,       0.22,      0.01,  0.10,  0.05,    0.03,    0.02),
    Kind.ADDRESS:      (0.55,  0.12,       0.12,      0.01,  0.07,  0.04,    0.02,    0.07),
    Kind.CATEGORY:     (0.75,  0.06,       0.06,      0.01,  0.02,  0.02,    0.02,    0.06),
    Kind.EMAIL:        (0.72,  0.12,       0.001,     0.001, 0.04,  0.02,    0.02,    0.08),
    Kind.PHONE:        (0.72,  0.08,       0.04,      0.001, 0.02,  0.001,   0.001,   0.14),
    Kind.DATE:         (0.82,  0.09,       0.02,      0.001, 0.03,  0.001,   0.001,   0.04),
    Kind.NUMBER:       (0.66,  0.001,      0.01,      0.001, 0.04,  0.13,    0.08,    0.08),
    Kind.CODE:         (0.82,  0.08,       0.001,     0.001, 0.03,  0.001,   0.001,   0.07),
}
_NAMESAKES =           (0.02,  0.02,       0.04,      0.01,  0.07,  0.30,    0.30,    0.24)
STRANGERS = np.array(  (0.001, 0.001,      0.002,     0.001, 0.002, 0.005,   0.03,    0.958))
# fmt: on

_SHARED_BY_RELATIVES = {Kind.ADDRESS: 0.7, Kind.PHONE: 0.7, Kind.CATEGORY: 0.7}
_RARELY_SHARED = 0.03
_NAMES = (Kind.TEXT, Kind.PERSON, Kind.ORGANISATION)


def stories(profile: Profile, strangers: Floats) -> tuple[Story, Story, Story]:
    """Duplicates, near relatives and distant ones."""
    duplicates = with_missing(np.array([_DUPLICATES[field.kind] for field in profile]))
    near = with_missing(np.array([_relatives(field.kind) for field in profile]))
    return (
        Story(partners=0.05, levels=duplicates, relevance=0.8, spread=0.2),
        Story(partners=0.2, levels=near, relevance=0.45, spread=0.17),
        Story(partners=2.0, levels=0.3 * near + 0.7 * strangers, relevance=0.2, spread=0.12),
    )


def with_missing(counts: Floats) -> Floats:
    """Each field's counts by level as chances, after a 1 for MISSING, which favours no story."""
    counts = counts.reshape(-1, len(STRANGERS))
    return np.column_stack([np.ones(len(counts)), counts / counts.sum(axis=1, keepdims=True)])


def _relatives(kind: Kind) -> Floats:
    if kind in _NAMES:
        return np.array(_NAMESAKES)
    shared = _SHARED_BY_RELATIVES.get(kind, _RARELY_SHARED)
    return np.average([_DUPLICATES[kind], STRANGERS], axis=0, weights=[shared, 1 - shared])
