"""What each sort of invented table has to say about its things."""

from abc import ABC, abstractmethod
from random import Random

from training.invented.words import Words

Thing = dict[str, str]


class Domain(ABC):
    """One table's things. `dirt`, from 0 to 1, is how much the records of one thing differ."""

    has_large_groups = False
    may_be_all_relatives = False

    def __init__(self, dice: Random, dirt: float) -> None:
        self.dice, self.dirt, self.words = dice, dirt, Words(dice)

    @abstractmethod
    def columns(self) -> list[str]:
        """Those that this table has, the naming one first."""

    @abstractmethod
    def new(self) -> Thing: ...

    @abstractmethod
    def relative(self, thing: Thing) -> Thing:
        """Another thing that is easily taken for this one."""

    @abstractmethod
    def again(self, thing: Thing) -> Thing:
        """The same thing, as someone else would enter it, or at a later time."""

    def written(self, thing: Thing) -> Thing:
        """The value of every column that a table may have."""
        return thing

    def happens(self, chance: float) -> bool:
        """So often in the dirtiest tables, and a quarter as often in the cleanest."""
        return self.dice.random() < chance * (0.25 + 0.75 * self.dirt)

    def some(self, **chances: float) -> list[str]:
        return [name for name, chance in chances.items() if self.dice.random() < chance]


def with_address(thing: Thing) -> Thing:
    address = f"{thing['house']} {thing['street']}"
    return thing | {"address": address, "full_address": f"{address}, {thing['city']} {thing['postcode']}"}
