"""The words of invented tables, and the ways in which people get them wrong."""

from functools import cache
from itertools import accumulate
from random import Random
from string import ascii_lowercase, digits

from tamis.generate.words import GIVEN_NAMES

_STARTS = "b bl br c cl d f fl g gl h j k l m n p pr qu r s sk sl t th tr v w y z".split() + [""] * 2  # noqa: SIM905
_VOWELS = ["a", "a", "e", "e", "i", "o", "o", "u", "ie", "oo", "ay"]
_ENDS = ["", "", "", "n", "l", "r", "s", "t", "m", "x", "ld", "ng", "rd", "th", "ck", "ton", "by", "er"]


class Words:
    """Each list is drawn from with the long tail that real names have."""

    def __init__(self, dice: Random) -> None:
        self.dice = dice
        self._has_real_names = dice.random() < 0.7
        self._lists: dict[str, list[str]] = {}

    def new(self, syllables: int = 0) -> str:
        choice = self.dice.choice
        return (
            "".join(choice(_STARTS) + choice(_VOWELS) for _ in range(syllables or choice([1, 2, 2, 2, 3])))
            + choice(_ENDS)
        ).title()

    def of(self, name: str, size: int) -> str:
        """A word of the list of this name, which has so many."""
        [rank] = self.dice.choices(range(size), cum_weights=_weights(size))
        words = self._lists.setdefault(name, [""] * size)
        while len(words[rank]) < 3:
            words[rank] = self.new()
        return words[rank]

    def given(self) -> str:
        return (
            self.dice.choice(GIVEN_NAMES)
            if self._has_real_names and self.dice.random() < 0.7
            else self.of("given", 2000)
        )

    def family(self) -> str:
        return self.of("family", 20_000)

    def person(self) -> str:
        return f"{self.given()} {self.family()}"

    def phrase(self, fewest: int, most: int) -> str:
        count = self.dice.randint(fewest, most)
        small = ["of", "the", "in", "and", "for"]
        return " ".join(
            self.dice.choice(small) if 0 < at < count - 1 and self.dice.random() < 0.25 else self.of("word", 3000)
            for at in range(count)
        )

    def digits(self, count: int) -> str:
        return self.dice.choice(digits[1:]) + "".join(self.dice.choices(digits, k=count - 1))

    def home(self) -> dict[str, str]:
        street = f"{self.of('street', 3000)} {self.dice.choice(['Road', 'Street', 'Lane', 'Avenue', 'Drive'])}"
        number = str(int(self.dice.paretovariate(0.5)) % 400 + self.dice.randint(1, 30))
        return {"house": number, "street": street, "city": self.of("city", 40), "postcode": self.digits(5)}

    def mistyped(self, text: str) -> str:
        if len(text) < 4:
            return text
        at = self.dice.randrange(1, len(text) - 1)
        head, character, tail = text[:at], text[at], text[at + 1 :]
        if not character.isalnum():
            return text
        other = self.dice.choice(digits if character.isdigit() else ascii_lowercase)
        return self.dice.choice(
            [head + tail, head + other + tail, head + character * 2 + tail, head + tail[0] + character + tail[1:]]
        )


@cache
def _weights(size: int) -> list[float]:
    return list(accumulate(1 / (rank + 5 + size / 400) for rank in range(size)))
