"""Suppliers and places of business, with their sister firms, branches and neighbours; and bare addresses."""

from random import Random

from training.invented.domain import Domain, Thing, with_address

_TRADES = """Holdings|Logistics|Foods|Engineering|Medical Supplies|Capital Partners|Motors|Software|Building Services
|Cafe|Pharmacy|Energy|Primary School|Growth Income Fund|Hotel|Plastics|Studio|Market""".replace("\n", "").split("|")
_FORMS = ["Ltd", "Limited", "Inc.", "LLC", "GmbH", "Company", "Corp", "", ""]


class Firms(Domain):
    def __init__(self, dice: Random, dirt: float) -> None:
        super().__init__(dice, dirt)
        self._trades = dice.sample(_TRADES, dice.randint(3, len(_TRADES)))
        self._span = dice.choice([0.05, 0.3, 5])
        where = dice.choice(
            [[], [], ["address"], ["address", "city"], ["address", "postcode"], ["full_address"], ["city"]]
        )
        self._columns = [dice.choice(["name", "company"]), *where, *self.some(phone=0.25, vat=0.3, sector=0.15)]
        self._columns += ["lat", "lon"] * (dice.random() < 0.25)

    def columns(self) -> list[str]:
        return self._columns

    def new(self) -> Thing:
        dice, words = self.dice, self.words
        own = dice.choice(
            [
                words.new(),
                words.new(2),
                words.new(2),
                f"{words.family()} & {words.family()}",
                f"{words.new()} {words.of('word', 3000)}",
            ]
        )
        thing = {"own": own, "trade": dice.choice(self._trades), "form": dice.choice(_FORMS), "vat": words.digits(9)}
        return thing | self._site()

    def _site(self) -> Thing:
        north, east = (f"{start + self._span * self.dice.random():.5f}" for start in (45, 9))
        return self.words.home() | {
            "phone": f"0{self.words.digits(3)} {self.words.digits(6)}",
            "lat": north,
            "lon": east,
        }

    def relative(self, thing: Thing) -> Thing:
        dice, other = self.dice, self.new()
        site = {name: thing[name] for name in self._site()}
        relatives = [
            other | {"own": thing["own"]} | (site if dice.random() < 0.3 else {}),  # A sister firm.
            other | site | {"phone": other["phone"]},  # A neighbour.
            other | {"trade": thing["trade"], "form": thing["form"]},
            thing | {"own": f"{thing['own']} {self.words.of('city', 40)}", "vat": other["vat"]} | self._site(),
            other | {"own": f"{thing['own']} {self.words.of('city', 40)}", "trade": thing["trade"]},
        ]
        if {"address", "full_address", "lat"} & {*self._columns}:  # A branch.
            relatives += [thing | self._site() | {"vat": other["vat"]}] * 2
        relative = dice.choice(relatives)
        return other if relative["trade"] == thing["trade"] and relative is relatives[0] else relative

    def again(self, thing: Thing) -> Thing:
        dice, thing = self.dice, dict(thing)
        if dice.random() < 0.5:
            thing["form"] = dice.choice(["", "", *_FORMS])
        if len(self._columns) > 2 and self.happens(0.5):
            initials = "".join(word[0] for word in f"{thing['own']} {thing['trade']}".split() if word != "&")
            thing |= dice.choice(
                [
                    {"trade": ""},
                    {"trade": thing["trade"][:4]},
                    {"own": initials, "trade": ""} if len(initials) > 2 else {},
                    {"form": f"{thing['form']} t/a {self.words.new()} {dice.choice(self._trades)}"},
                    {"own": f"The {thing['own']}"},
                ]
            )
        if self.happens(0.25) and "vat" in self._columns:
            thing |= self.words.home()
        if self.happens(0.2):
            thing["phone"] = self._site()["phone"]
        if self.happens(0.3):
            thing["street"] += f", Unit {dice.randint(1, 20)}"
        off = dice.choice([1e-5, 1e-4, 3e-4]) * (1 + 3 * self.dirt)
        return thing | {name: f"{dice.gauss(float(thing[name]), off):.5f}" for name in ("lat", "lon")}

    def written(self, thing: Thing) -> Thing:
        name = " ".join(filter(None, (thing["own"], thing["trade"], thing["form"])))
        return with_address(thing) | {"name": name, "company": name, "sector": thing["trade"][:3]}


class Addresses(Domain):
    def columns(self) -> list[str]:
        return self.dice.choice([["full_address"], ["address"], ["address", "city"], ["address", "city", "postcode"]])

    def new(self) -> Thing:
        return self.words.home()

    def relative(self, thing: Thing) -> Thing:
        house = thing["house"]
        return thing | {
            "house": self.dice.choice(
                [
                    house + "B",
                    f"{self.dice.randint(1, 9)}/{house}",
                    house + self.words.digits(1),
                    str(self.dice.randint(401, 600)),
                ]
            )
        }

    def again(self, thing: Thing) -> Thing:
        return thing | {"street": thing["street"].rsplit(" ", self.happens(0.3))[0].replace("Road", "Rd")}

    def written(self, thing: Thing) -> Thing:
        return with_address(thing)
