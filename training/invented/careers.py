"""Tables in which one thing has many records: a row for each work of a person, and institutions as typed."""

from training.invented.domain import Domain, Thing

_BODIES = [
    "University of {}",
    "{} University",
    "{} Institute of Technology",
    "{} Research Centre",
    "{} General Hospital",
    "{} Labs",
]


class Careers(Domain):
    has_large_groups = True

    def columns(self) -> list[str]:
        return self.dice.choice([["name"], ["first_name", "last_name"]]) + (
            self.some(company=0.7, city=0.6, subject=0.6, partners=0.6, topic=0.4, year=0.5) or ["company"]
        )

    def new(self) -> Thing:
        words = self.words
        thing = {
            "first_name": words.given(),
            "last_name": words.family(),
            "circle": "; ".join(words.family() for _ in range(7)),
        }
        thing |= {
            "interests": words.phrase(8, 12),
            "topic": words.of("topic", 25),
            "start": str(self.dice.randint(1980, 2015)),
        }
        return self.again(thing | self._post())

    def _post(self) -> Thing:
        return {"company": f"{self.words.of('firm', 200)} Inc.", "city": self.words.of("city", 80)}

    def relative(self, thing: Thing) -> Thing:
        shared = (
            ["first_name", "last_name"]
            if self.dice.random() < 0.25
            else ["company", "city", "circle", "interests", "topic"]
        )
        return self.again(self.new() | {name: thing[name] for name in shared})

    def again(self, thing: Thing) -> Thing:
        dice = self.dice
        thing = thing | (self._post() if self.happens(0.4) else {})
        subject = dice.sample(thing["interests"].split(), dice.randint(0, 3)) + self.words.phrase(2, 5).split()
        partners = dice.sample(thing["circle"].split("; "), dice.randint(0, 2)) + [self.words.family()] * dice.randint(
            0, 1
        )
        return thing | {
            "subject": " ".join(subject),
            "partners": "; ".join(partners),
            "year": str(int(thing["start"]) + dice.randrange(10)),
        }

    def written(self, thing: Thing) -> Thing:
        return thing | {"name": f"{thing['first_name']} {thing['last_name']}"}


class Institutions(Domain):
    has_large_groups = True

    def columns(self) -> list[str]:
        return [self.dice.choice(["name", "institution"])]

    def new(self) -> Thing:
        city = self.words.of("city", 400)
        own = self.dice.choice(_BODIES).format(
            self.dice.choice([self.words.new(2), self.words.new(3), f"{self.words.new()} {city}"])
        )
        return self.again({"own": own, "city": city, "country": self.words.of("country", 12)})

    def relative(self, thing: Thing) -> Thing:
        return self.again(self.new() | {"city": thing["city"], "country": thing["country"]})

    def again(self, thing: Thing) -> Thing:
        own = thing["own"].replace("University", "Univ.") if self.happens(0.4) else thing["own"]
        unit = f"{self.dice.choice(['Department', 'School', 'Office'])} of {self.words.of('subject', 15)}"
        parts = [unit * self.happens(0.7), own, thing["city"] * self.happens(0.9), thing["country"] * self.happens(0.7)]
        return thing | dict.fromkeys(("name", "institution"), ", ".join(filter(None, parts)))
