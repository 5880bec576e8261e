"""Invented customers, some of them entered more than once, with the true entity beside each row.

People live in households that share an address and mostly a surname and a phone: alike, yet not duplicates.
A repeated entry differs from the first as a second form filled in by the same person would.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tamis.arrays import Ints
from tamis.errors import TamisError
from tamis.generate import words

FIELDS = ("first_name", "last_name", "email", "phone", "street", "city", "postcode", "birth_date")
MAX_ROWS = 20_000_000
JOINS_A_HOUSEHOLD = 0.3
PEOPLE_PER_TOWN = 400
FIRST_ENTRY_TYPOS = 0.005
REPEAT_TYPOS = 0.1


def records(rows: int, duplicates: float = 0.1, seed: int = 0) -> pl.DataFrame:
    """Return `rows` customers in random order, of which the share `duplicates` repeat another row's person.

    Every column is text: `id`, the FIELDS (null where left blank), then `entity`, the true answer.

    >>> frame = records(1000, duplicates=0.2)
    >>> frame.height, frame["entity"].n_unique()
    (1000, 800)
    """
    if not 1 <= rows <= MAX_ROWS:
        raise TamisError(f"The number of rows must be from 1 to {MAX_ROWS:,}, not {rows}.")
    if not 0 <= duplicates < 1:
        raise TamisError(f"The share of duplicates must be at least 0 and below 1, such as 0.1, not {duplicates}.")
    if seed < 0:
        raise TamisError(f"The seed must be 0 or more, not {seed}.")
    dice = _Dice(seed)
    people = _people(dice, max(1, rows - round(rows * duplicates)))
    repeats = _entered_again(dice, people[dice.below(people.height, rows - people.height)])
    table = pl.concat([_mistyped(dice, people, FIRST_ENTRY_TYPOS), _mistyped(dice, repeats, REPEAT_TYPOS)])
    number = pl.int_range(1, rows + 1)
    return table[dice.order(rows)].select(pl.format("c{}", number).alias("id"), *FIELDS, "entity")


class _Dice:
    """Seeded draws, a column at a time."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def below(self, bound: int, count: int) -> Ints:
        return self._random.integers(bound, size=count)

    def order(self, count: int) -> Ints:
        return self._random.permutation(count)

    def chance(self, probability: float, count: int) -> pl.Series:
        return pl.Series(self._random.random(count) < probability)

    def digits(self, low: int, high: int, count: int) -> pl.Series:
        return pl.Series(low + self.below(high - low + 1, count)).cast(pl.String).str.zfill(len(str(low)))

    def ranks(self, choices: int, count: int) -> Ints:
        """Early ranks are common and late ones rare, as with real names and towns."""
        odds = 1 / (np.arange(choices) + 12)
        return self._random.choice(choices, count, p=odds / odds.sum())

    def word(self, choices: list[str], count: int) -> pl.Series:
        return pl.Series(choices).gather(self.ranks(len(choices), count))


def _people(dice: _Dice, count: int) -> pl.DataFrame:
    household = np.cumsum(~dice.chance(JOINS_A_HOUSEHOLD, count).to_numpy())
    homes = _homes(dice, int(household[-1]) + 1)[household]
    born = np.datetime64("1940-01-01") + dice.below(66 * 365, count)
    people = homes.with_columns(
        first_name=dice.word(words.GIVEN_NAMES, count),
        last_name=_sometimes(dice.chance(0.15, count), dice.word(words.SURNAMES, count), "last_name"),
        phone=_sometimes(dice.chance(0.4, count), _phones(dice, count), "phone"),
        birth_date=pl.Series(born).cast(pl.String),
        entity=pl.format("p{}", pl.int_range(1, count + 1)),
    )
    return people.with_columns(email=_emails(dice, count))


def _homes(dice: _Dice, count: int) -> pl.DataFrame:
    towns = pl.Series(words.PLACES)[dice.order(len(words.PLACES))].head(12 + count // PEOPLE_PER_TOWN)
    town = dice.ranks(len(towns), count)
    name, kind = dice.word(words.PLACES, count), dice.word(list(words.STREET_KINDS), count)
    return pl.DataFrame(
        {
            "last_name": dice.word(words.SURNAMES, count),
            "phone": _phones(dice, count),
            "street": dice.digits(1, 399, count) + " " + name + " " + kind,
            "city": towns.gather(town),
            "postcode": pl.Series(1_000 + town * 20 + dice.below(8, count)).cast(pl.String).str.zfill(5),
        }
    )


def _phones(dice: _Dice, count: int) -> pl.Series:
    return dice.digits(201, 989, count) + "-555-" + dice.digits(0, 9999, count).str.zfill(4)


def _emails(dice: _Dice, count: int) -> pl.Expr:
    first, last = (
        pl.col(name).str.normalize("NFD").str.to_lowercase().str.replace_all("[^a-z]", "")
        for name in ("first_name", "last_name")
    )
    start = _sometimes(dice.chance(0.35, count), first.str.head(1), first + ".")
    number = _sometimes(dice.chance(0.7, count), dice.digits(1, 999, count), pl.lit(""))
    return pl.concat_str(start, last, number, pl.lit("@"), pl.lit(dice.word(words.MAIL_DOMAINS, count)))


def _entered_again(dice: _Dice, people: pl.DataFrame) -> pl.DataFrame:
    count = people.height
    first, last, street = pl.col("first_name"), pl.col("last_name"), pl.col("street")
    elsewhere = _homes(dice, count)
    changes: list[tuple[float, Mapping[str, pl.Expr | pl.Series]]] = [
        (0.15, {"email": _emails(dice, count)}),
        (0.08, {"phone": _phones(dice, count)}),
        (0.06, {name: elsewhere[name] for name in ("street", "city", "postcode")}),
        (0.30, {"first_name": first.replace(words.NICKNAMES)}),
        (0.05, {"first_name": first.str.head(1) + "."}),
        (0.02, {"first_name": last, "last_name": first}),
        (0.35, {"street": street.str.replace_many(list(words.STREET_KINDS), list(words.STREET_KINDS.values()))}),
        (0.25, {"phone": pl.col("phone").str.replace(r"^(\d+)-", "(${1}) ")}),
        (0.06, {name: pl.col(name).str.to_uppercase() for name in ("first_name", "last_name", "street", "city")}),
        *((0.12, {name: pl.lit(None, pl.String)}) for name in ("email", "phone", "postcode", "birth_date")),
    ]
    for probability, change in changes:
        chosen = dice.chance(probability, count)
        people = people.with_columns(_sometimes(chosen, new, name).alias(name) for name, new in change.items())
    return people


def _mistyped(dice: _Dice, people: pl.DataFrame, rate: float) -> pl.DataFrame:
    """Drop, double, swap or replace one character in some of the cells."""
    for name in ("first_name", "last_name", "email", "street", "city"):
        rows = (dice.chance(rate, people.height) & (people[name].str.len_chars() > 3)).arg_true()
        text, count = people[name].gather(rows), len(rows)
        at = 1 + pl.Series(dice.below(1 << 30, count)) % (text.str.len_chars() - 2)
        this, following = text.str.slice(at, 1), text.str.slice(at + 1, 1)
        slips = [following, this + this + following, following + this, dice.word(list("eaionrst"), count) + following]
        slip = pl.concat(slips).gather(dice.below(len(slips), count) * count + np.arange(count))
        typed = text.str.head(at) + slip + text.str.slice(at + 2)
        people = people.with_columns(people[name].clone().scatter(rows, typed))
    return people


def _sometimes(chosen: pl.Series, then: pl.Expr | pl.Series, otherwise: pl.Expr | str) -> pl.Expr:
    return pl.when(chosen).then(then).otherwise(otherwise)
