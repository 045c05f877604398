"""Made-up dates, times, amounts and names, to put in the place of real ones in labelled sentences.

Currencies and countries come from Unicode's CLDR through Babel, and names from Faker.
"""

import random
import re
from datetime import date, datetime, timedelta

import regex
from babel import Locale, localedata, numbers
from faker import Faker

LOCALES = (
    *("en_US", "en_US", "en_GB", "en_IE", "en_IN", "en_NZ", "de_DE", "nl_NL", "es_ES", "es_MX"),
    *("fr_FR", "it_IT", "pt_BR", "pt_PT", "sv_SE", "pl_PL", "tr_TR", "id_ID"),
)
# Each language's particles, and a locale for the names around them.
PARTICLES = {
    "nl_NL": "van,van,van der,van den,van de,de,den,ten,ter,te,op de,van 't",
    "de_DE": "von,von,von der,von dem,zu,zum,zur,vom",
    "es_ES": "de,de la,de la,del,de los,de las",
    "pt_BR": "da,de,do,dos,das",
    "fr_FR": "de,du,de la,des,le,la,d'",
    "it_IT": "di,da,de,del,della,dei,degli,dal,dalla,lo,d'",
    "sv_SE": "af,von",
    "en_PK": "al-,el-,al,el,bin,ibn,bint,binti,ben,abu,ul",
    "en_IE": "O',O’,Mac,Ó,Ní,ap",
}
# In these, D and M are the day and the month with no leading zero.
NUMERIC_DATES = (
    *("%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-{M}-{D}", "%Y/{M}/{D}"),
    *(f"%d{mark}%m{mark}{year}" for mark in "/-." for year in ("%Y", "%Y", "%y")),
    *(f"{{D}}{mark}{{M}}{mark}%Y" for mark in "/-.."),
    *("{M}/{D}/%y", "{M}/{D}/%Y", "{D}.%m.%Y", "%d-%b-%Y", "{D}-%b-%y", "%d/%b/%Y"),
    *("%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"),
)
WRITTEN_DATES = (
    *("{D} %B %Y", "{D} %b %Y", "{D} %B", "{D} %b", "%B {D}", "%b {D}", "%b. {D}", "%b {D}, %Y"),
    *("%B {D}{th}", "{D}{th} %B", "{D}{th} %B %Y", "%b {D}{th}", "%B {D}{th}, %Y", "%b %Y"),
    *("%A {D} %B", "%A, %B {D}", "%a {D} %b %Y", "the {D}{th} of %B"),
)
TIMES = (
    *("%H:%M", "%H:%M", "{h}:%M", "%H:%M:%S", "%H:%M UTC", "{h} o'clock", "{h}.%M{noon}"),
    *("{h}:%M {noon}", "{h}:%M{noon}", "{h} {noon}", "{h}{noon}", "{h}.%M {noon}"),
)
LOOK_ALIKES = (
    *("#.#.#", "#.##.#", "#.#.##", "v#.#.#", "#.#.#.#", "###.###.#.#", "##.#.#.###", "###-####"),
    *("###-###-####", "###-##-####", "####-####", "####-###-###", "###-#-##-######-#", "#-#-#"),
)
SIGN = regex.compile(r"[A-Z]{0,3}\p{Sc}|\p{L}{2}|\p{Lu}\p{L}\p{Ll}|R")
COMMON_WORDS = {"gold", "mark", "real"}  # which seldom mean money, even after a number
SCALES = (" million", " million", " billion", " trillion", "m", "bn", "k", " lakh", " crore")


class MadeUp:
    """Each public method gives the text of one thing of its kind, at random."""

    def __init__(self):
        self.random = random.Random(0)
        self.choice = self.random.choice
        Faker.seed(0)
        self._fakers = {name: Faker(name, use_weighting=False) for name in {*LOCALES, *PARTICLES}}
        territories = Locale("en").territories
        self._countries = sorted(name for code, name in territories.items() if code.isalpha())
        period = date(1995, 1, 1), date.max
        used = (numbers.get_territory_currencies(code, *period) for code in territories)
        self._codes = sorted({code for codes in used for code in codes})
        self._names = sorted(
            {
                numbers.get_currency_name(code, count, locale).split(" (")[0]
                for code in self._codes
                for count, locale in ((2, "en"), (2, "en_GB"), (1, "en"))
            }
        )
        self._units = sorted({name.split()[-1].lower() for name in self._names} - COMMON_WORDS)
        english = [name for name in localedata.locale_identifiers() if name.startswith("en_")]
        tables = (Locale.parse(name).currency_symbols for name in (*english, *LOCALES))
        signs = {sign for table in tables for sign in table.values()}
        self._signs = sorted(filter(SIGN.fullmatch, signs - {*self._codes}))

    def _faker(self):
        return self._fakers[self.choice(LOCALES)]

    def _moment(self, layout):
        moment = datetime(1940, 1, 1) + timedelta(seconds=self.random.randrange(3_000_000_000))
        th = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(moment.day)
        noon = self.choice(["am", "pm", "am", "pm", "AM", "PM", "a.m.", "p.m."])
        fields = {"D": moment.day, "M": moment.month, "h": moment.hour % 12 + 1}
        text = moment.strftime(layout.format(th=th or "th", noon=noon, **fields))
        return re.sub(r"\bSep\b", self.choice(["Sep", "Sept"]), text)

    def _number(self):
        whole = round(10 ** self.random.uniform(0.3, 4.5))
        rounded = int(float(f"{whole:.1g}"))
        price = f"{self.random.uniform(1, 100):.2f}"
        return self.choice([f"{whole:,}", f"{rounded:,}", f"{rounded}", price])

    def date(self):
        return self._moment(self.choice(self.choice([NUMERIC_DATES, NUMERIC_DATES, WRITTEN_DATES])))

    def time(self):
        return self._moment(self.choice(TIMES))

    def money(self):
        """The text before the entity, and the entity: spaCy leaves the sign out of "$5"."""
        plain, code, sign = self._number(), self.choice(self._codes), self.choice(self._signs)
        sign = self.choice([sign, sign, *"£€¥₹"])
        few = self.choice([f"{self.random.randint(2, 99)}", f"{self.random.uniform(1, 20):.1f}"])
        scaled = few + self.choice(SCALES)
        amount = self.choice([plain, plain, scaled])
        return self.choice(
            [
                ("", sign + scaled),
                ("", sign + scaled),
                (sign, plain) if not sign[-1].isalpha() else ("", f"{sign} {plain}"),
                ("", f"{code} {amount}"),
                ("", f"{code}{self.choice(['', ' '])}{scaled}"),
                ("", f"{amount} {self.choice([code, code, sign, '€'])}"),
                ("", f"{amount} {self.choice(self._names)}"),
                *[("", f"{amount} {self.choice(self._units)}")] * 4,
            ]
        )

    def person(self):
        if self.random.random() < 0.5:
            fake = self._faker()
            surnames = [fake.last_name() for _ in range(self.choice([1] * 9 + [2]))]
            return f"{fake.first_name()} {'-'.join(surnames)}"
        locale = self.choice([*PARTICLES, "nl_NL", "es_ES", "pt_BR"])
        fake, particle = self._fakers[locale], self.choice(PARTICLES[locale].split(","))
        particle = self.choice([particle] * 5 + [particle[0].upper() + particle[1:]])
        gap = " " if particle[-1].isalpha() or particle.endswith("'t") else ""
        first = self.choice([fake, self._faker()]).first_name()
        return f"{first} {particle}{gap}{fake.last_name().split()[-1].title()}"

    def place(self):
        return self.choice([self._faker().city().split(" (")[0], self.choice(self._countries)])

    def company(self):
        return self._fakers[self.choice(LOCALES[:6])].company()

    def look_alike(self):
        """A version, a telephone number or the like, which is no entity."""
        return re.sub("#", lambda _: self.choice("0123456789"), self.choice(LOOK_ALIKES))
