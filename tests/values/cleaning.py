"""Invented columns, and the engine's three steps in one call."""

import random

import polars as pl

from tamis.values import ValueSettings, ValueSummary, reduce


def column(counts, name="value"):
    return pl.DataFrame({name: [value for value, count in counts.items() for _ in range(count)]})


def summarize(fields, /, **settings):
    summary = ValueSummary(ValueSettings(**settings))
    summary.add(fields)
    return summary


def learn(fields, /, decisions=(), **settings):
    return reduce(summarize(fields, **settings), ValueSettings(**settings), decisions)


def corrections(model, fields):
    return dict(model.apply(fields).select("original", "corrected").rows())


def clean(counts, decisions=(), **settings):
    fields = column(counts)
    return corrections(learn(fields, decisions, **settings), fields)


def towns(count, seed=0):
    rng = random.Random(seed)
    syllables = [start + vowel + end for start in "bdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "l")]
    names = ("".join(rng.choices(syllables, k=rng.choice((3, 3, 4)))).title() for _ in range(2 * count))
    return list(dict.fromkeys(names))[:count]


def drawn(values, cells, seed=0):
    return random.Random(seed).choices(values, [1 / (rank + 3) for rank in range(len(values))], k=cells)


def mistyped(values, share, seed=0):
    rng = random.Random(seed)

    def typo(value):
        at, letter = rng.randrange(1, len(value) - 1), rng.choice("abcdefghijklmnopqrstuvwxyz")
        head, tail = value[:at], value[at + 1 :]
        return rng.choice(
            [head + tail, head + letter + tail, head + letter + value[at:], head + tail[0] + value[at] + tail[1:]]
        )

    return [typo(value) if rng.random() < share else value for value in values]
