"""Learn which differences matter: which hold a merge back, and which fields differ between duplicates as a rule."""

from dataclasses import replace

import numpy as np

from tamis.arrays import Array, Bools, Floats
from tamis.dedup.evidence import Clash, Level
from tamis.dedup.kinds import Kind
from tamis.dedup.profile import Profile
from tamis.dedup.sample import Sample
from tamis.dedup.scoring import Contest, vouched_for
from tamis.dedup.settings import DedupSettings

_OFTEN, _OFTEN_FOR_A_NAME, _ENOUGH_CLASHES = 0.01, 0.03, 4
"""A field is often wrong when this share of duplicates, and this many, clash in it. Twins raise the bar for names."""
_VERY_OFTEN, _ENOUGH_DUPLICATES, _ENOUGH_VOUCHED = 0.15, 15, 30
_TOO_OFTEN = 0.5
"""Where more than this share of seeming duplicates clash, they are more likely a series: sizes, flats, branches."""
_PLAIN_SERIES = 50
_EXCUSABLE = (Clash.SLIGHT, Clash.SERIAL, Clash.OUTRIGHT)
_FIGURES = (Kind.DATE, Kind.NUMBER, Kind.CODE)
_FINE_BITS = 6
"""A field that says less than this has a few values that recur, like sizes. One that says more is like a time."""
_ENOUGH_WITNESSES, _SELDOM = 8, 0.1


def decisive_clashes(
    sample: Sample, same: Floats, told: Contest, profile: Profile, identifiers: Bools
) -> tuple[Bools, Bools]:
    """Every clash is decisive until duplicates often have it. Those with an identifier in common are asked apart.

    Only pairs that the *other* fields set apart from strangers can speak about a field. Also returns the fields
    that are seen often enough to make a series that nobody need be asked.
    """
    evidence = sample.evidence
    elsewhere = told.by_field[0].sum(axis=1, keepdims=True) - told.by_field[0]
    telling = sample.has_sources | (elsewhere > np.log(sample.live + 1) / 2)  # Across sources, rivals do that job.
    witnesses = same[:, None] * (evidence.levels != Level.MISSING) * telling
    vouched = witnesses * vouched_for(evidence, identifiers)[:, None]
    names = np.array([field.kind == Kind.PERSON for field in profile], bool)
    personal = names | np.array([field.kind == Kind.DATE for field in profile], bool)
    has_mailboxes = any(field.kind == Kind.EMAIL and field.filled > 0.3 for field in profile)
    can_vouch = personal & (vouched.sum(axis=0) >= _ENOUGH_VOUCHED)
    decisive = np.ones((len(profile), len(Clash), 2), bool)
    decisive[:, Clash.NONE] = False
    for clash in _EXCUSABLE:
        clashing = evidence.clashes == clash
        when_vouched = _often(clashing, vouched, _OFTEN)
        excused = _often(clashing, witnesses, np.where(names, _OFTEN_FOR_A_NAME, _OFTEN))
        # Twins and namesakes in one home look like duplicates with a wrong name or date, but share no identifier.
        excused &= when_vouched | ~can_vouch | _often(clashing, witnesses, _VERY_OFTEN)
        if has_mailboxes and clash == Clash.OUTRIGHT:  # Where duplicates are rare, such relatives are most of them.
            excused &= when_vouched | ~personal
        decisive[:, clash] = ~np.column_stack([excused, when_vouched])
    decisive[:, Clash.SLIGHT] &= decisive[:, Clash.OUTRIGHT] & decisive[:, Clash.SERIAL]
    series = _series(sample, witnesses, profile)
    if has_mailboxes:  # A count that differs between the records of one mailbox is no size.
        numbers = np.array([field.kind == Kind.NUMBER for field in profile], bool)
        series &= ~(numbers & _often(evidence.clashes != Clash.NONE, vouched, _TOO_OFTEN))
    decisive[series, Clash.SLIGHT :, 0] = True
    if has_mailboxes:  # People move, and keep their mailbox.
        decisive[[field.kind == Kind.ADDRESS for field in profile], Clash.OUTRIGHT, 1] = False
    else:  # A whole series may share a code.
        decisive[series, Clash.SLIGHT :, 1] = True
    decisive[:, :, 1] &= decisive[:, :, 0]
    seen = (witnesses * (evidence.clashes != Clash.NONE)).sum(axis=0)
    return decisive, series & (seen >= _PLAIN_SERIES)


def _often(clashing: Bools, witnesses: Floats, share: float | Floats) -> Bools:
    seen, wrong = witnesses.sum(axis=0), (witnesses * clashing).sum(axis=0)
    often: Bools = (seen >= _ENOUGH_DUPLICATES) & (wrong >= np.maximum(share * seen, _ENOUGH_CLASHES))
    return often


def _series(sample: Sample, witnesses: Floats, profile: Profile) -> Bools:
    """The fields in which most seeming duplicates differ, by a number or size or among more than two siblings.

    Two systems that word one value differently also differ every time, but only ever in twos.
    """
    series = np.zeros(len(profile), bool)
    for slot, field in enumerate(profile):
        if sample.has_sources or (field.kind in _FIGURES and field.bits > _FINE_BITS):
            continue
        counts, clashes = witnesses[:, slot], sample.evidence.clashes[:, slot]
        clashing = (counts > 0.1) & (clashes != Clash.NONE)
        if counts[clashing].sum() > _TOO_OFTEN * counts.sum():
            records = len(np.union1d(sample.left[clashing], sample.right[clashing]))
            numbered = field.kind in _FIGURES or (clashes[clashing] == Clash.SERIAL).mean() > 0.5
            series[slot] = numbered or clashing.sum() > 0.75 * records
    return series


def mark_bookkeeping(profile: Profile, sample: Sample, settings: DedupSettings) -> Profile:
    """Find the fields that agree little more than by chance between records whose other words all do.

    A date, number or code is judged on any such records. Free text may be what names the thing, like a song's title, so
    it is judged only where a name and a way to reach its bearer agree.
    """
    levels = sample.evidence.levels
    compared = levels != Level.MISSING
    alike = compared & (levels <= Level.CONTAINED) & (sample.evidence.clashes == Clash.NONE)

    def of(*kinds: Kind) -> Bools:
        return np.array([field.kind in kinds for field in profile], bool)

    def agree(fields: Bools) -> Bools:
        agreeing: Bools = (alike == compared)[:, fields].all(axis=1) & (alike[:, fields].sum(axis=1) >= 2)
        return agreeing

    names, contacts = of(Kind.PERSON, Kind.ORGANISATION), of(Kind.EMAIL, Kind.PHONE, Kind.ADDRESS)
    reached = agree(names | contacts) & alike[:, names].any(axis=1) & alike[:, contacts].any(axis=1)
    witnesses = reached | agree(names | contacts | of(Kind.TEXT))
    figures = of(*_FIGURES) & np.array([field.bits > _FINE_BITS for field in profile], bool)
    nearest = np.where(of(Kind.DATE, Kind.CODE), Level.CONTAINED, Level.SIMILAR)

    def nearness(pairs: Array) -> tuple[Floats, Floats]:
        """For each field, how many of these pairs have it, and the share of those in which it is similar."""
        seen = (pairs != Level.MISSING).sum(axis=0)
        return seen, ((pairs != Level.MISSING) & (pairs <= nearest)).sum(axis=0) / np.maximum(1, seen)

    seen, near = np.where(figures, nearness(levels[witnesses]), nearness(levels[reached]))
    by_chance = nearness(sample.random.levels)[1]
    enough = max(_ENOUGH_WITNESSES, sample.records / 500)
    seldom = (figures | of(Kind.TEXT)) & (seen >= enough) & (near < by_chance + _SELDOM * (1 - by_chance))
    configured = {*settings.merge_if_same, *settings.never_if_different}
    configured |= {name for name, given in settings.fields.items() if given.weight or given.decisive}
    return tuple(
        replace(field, bookkeeping=True) if rarely and field.name not in configured else field
        for field, rarely in zip(profile, seldom, strict=True)
    )
