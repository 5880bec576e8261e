import numpy as np
from tamis.dedup.scoring import *
from tamis.dedup.kinds import Kind
from tamis.dedup.comparing import Clash, Level
from tamis.dedup.candidates import Effort
from tamis.dedup.linking import pair_codes, pairs_of
from tamis.dedup.entities import distinct
from tamis.dedup.profile import spread

P.update(rounds=8, strength=20, rstrength=20, mu=0.2, often=0.08, often_id=0.02)
#          equal missp contd moved close simil dist  diff
DUP = {
    Kind.TEXT: [0.40, 0.10, 0.15, 0.01, 0.15, 0.10, 0.06, 0.03],
    Kind.PERSON: [0.65, 0.15, 0.10, 0.02, 0.02, 0.015, 0.015, 0.03],
    Kind.ORGANISATION: [0.45, 0.12, 0.22, 0.01, 0.10, 0.05, 0.03, 0.02],
    Kind.ADDRESS: [0.55, 0.12, 0.12, 0.01, 0.07, 0.04, 0.02, 0.07],
    Kind.CATEGORY: [0.75, 0.06, 0.06, 0.01, 0.02, 0.02, 0.02, 0.06],
    Kind.EMAIL: [0.72, 0.12, 0.001, 0.001, 0.04, 0.02, 0.02, 0.08],
    Kind.PHONE: [0.72, 0.08, 0.04, 0.001, 0.02, 0.001, 0.001, 0.14],
    Kind.DATE: [0.82, 0.09, 0.02, 0.001, 0.03, 0.001, 0.001, 0.04],
    Kind.NUMBER: [0.7, 0.001, 0.001, 0.001, 0.001, 0.14, 0.08, 0.08],
    Kind.CODE: [0.82, 0.08, 0.001, 0.001, 0.03, 0.001, 0.001, 0.07],
}
STRANGE = np.array([0.001, 0.001, 0.002, 0.001, 0.002, 0.005, 0.03, 0.958])


def norm(t):
    t = np.array(t, float)
    t = t / t.sum(-1, keepdims=True)
    return np.concatenate([np.ones((*t.shape[:-1], 1)), t], -1)


def tally(ev, w):
    return np.array([np.bincount(ev.levels[:, f], w, 9)[1:] for f in range(ev.levels.shape[1])]).reshape(-1, 8)


def learn_weights(store, profile, answers):
    rows = np.flatnonzero(store.alive)
    n = len(rows)
    F = len(profile)
    sample = spread(rows, 10000)
    a, b, _ = store.search(sample, Effort(1500, 12, 0.1))
    left, right = pairs_of(distinct(pair_codes(a, b)))
    w = np.isin(left, sample).astype(float) + np.isin(right, sample)
    ev = store.compare(left, right)
    rng = np.random.default_rng(0)
    k = min(20000, n * n // 4)
    x, y = np.sort(rng.choice(rows, k)) if n else rows, rng.choice(rows, k) if n else rows
    src = store.scope.sources
    ok = (x != y) & ((src[x] < 0) | (src[x] != src[y]))
    rev = store.compare(x[ok], y[ok])
    u = norm(tally(rev, None) + 300 * STRANGE)
    prior = np.array([DUP[f.kind] for f in profile]).reshape(-1, 8)
    rel = lambda c, s: (lambda v: v / v.sum())(np.exp(-0.5 * (((np.arange(BINS) + 0.5) / BINS - c) / s) ** 2) + 1e-3)
    house = np.array(
        [
            [0.02, 0.02, 0.04, 0.01, 0.07, 0.3, 0.3, 0.24]
            if f.kind in (Kind.PERSON, Kind.TEXT, Kind.ORGANISATION)
            else 0.7 * np.array(DUP[f.kind]) + 0.3 * STRANGE
            if f.kind in (Kind.ADDRESS, Kind.PHONE, Kind.CATEGORY)
            else 0.03 * np.array(DUP[f.kind]) + 0.97 * STRANGE
            for f in profile
        ]
    ).reshape(-1, 8)
    junk = 0.7 * u[:, 1:] + 0.3 * house
    priors = [
        (prior, rel(0.9, 0.25), P["mu"], P["strength"]),
        (house, rel(0.45, 0.2), 0.2, P["rstrength"]),
        (junk, rel(0.2, 0.15), 2, P["rstrength"]),
    ]
    st = [Story(mu, norm(p), r) for p, r, mu, _ in priors]
    ident = np.array([f.kind in (Kind.EMAIL, Kind.CODE) and f.bits > 8 for f in profile], bool)
    mk = lambda st, dec=None: Weights(
        st[0], tuple(st[1:]), u, np.array([f.weight for f in profile]), dec, ident, np.zeros(0)
    )
    step = steps(ev.relevance)
    for it in range(P["rounds"]):
        t = log_likelihoods(ev, mk(st), n)
        rest = np.logaddexp.reduce(t[:, 1:], axis=1)
        p = sigmoid(compete(t[:, 0] - rest, left, right, src))
        posts = [p] + [(1 - p) * np.exp(t[:, j] - rest) for j in range(2, t.shape[1])]
        st = [
            Story(
                ((q * w).sum() + mu * 100) / (len(sample) + 100),
                norm(tally(ev, q * w / 2) + s * pl),
                (lambda v: v / v.sum())(np.bincount(step, q * w / 2, BINS) + s * r),
            )
            for q, (pl, r, mu, s) in zip(posts, priors)
        ]
    dec = np.zeros((F, 4, 2), bool)
    v = identified(ev, ident)
    for f in range(F):
        has = ev.levels[:, f] > 0
        for c in (1, 2):
            for j in (0, 1):
                m = has & (v if j else True)
                hit = (p * (m & (ev.clashes[:, f] == c))).sum()
                dec[f, c, j] = hit < 3 or hit / ((p * m).sum() + 10) < (P["often_id"] if j or c == 1 else P["often"])
        dec[f, 3] = True
    dec[:, :, 1] &= dec[:, :, 0]
    return mk(st, dec)
