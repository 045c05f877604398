"""The languages that `load` knows, and the UD treebank of each that is not bundled."""

import csv
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ...pipeline.bundled_models import DATA

CATALOGUE = DATA / "treebanks.tsv"
RELEASE = "2.16"
BUNDLED = ("en", "zh")

_ALIASES = {"no": "nb"}  # UD's code, where spaCy has another


@dataclass(frozen=True)
class Treebank:
    """A repository of Universal Dependencies, at one commit.

    Attributes:
        hashes: The git blob hash of each file, by its name.
    """

    repository: str
    licence: str
    train_words: int = 0
    commit: str = ""
    hashes: dict[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        """Its page, which has the credits and the text of the licence."""
        return f"https://github.com/UniversalDependencies/{self.repository}"

    @property
    def is_non_commercial(self) -> bool:
        return "-NC" in self.licence

    def meta(self) -> dict[str, Any]:
        """What the meta of a pipeline that learnt from it says of its source."""
        name = f"{self.repository.replace('_', ' ').replace('-', ' ')} {RELEASE}"
        return {
            "name": f"hmm_{self.repository.partition('-')[2].lower()}",
            "license": self.licence,
            "sources": [{"name": name, "url": self.url, "license": self.licence}],
        }


@cache
def treebanks() -> dict[str, Treebank]:
    """Each language's treebank, by its code. Those of the bundled ones list no files."""
    found = {
        "en": Treebank("UD_English-EWT", "CC BY-SA 4.0", 204_577),
        "zh": Treebank("UD_Chinese-GSD", "CC BY-SA 4.0", 110_858),
    }
    for row in csv.DictReader(CATALOGUE.read_text("utf-8").splitlines(), delimiter="\t"):
        new = Treebank(row["repository"], row["licence"], int(row["train_words"]), row["commit"])
        found.setdefault(row["language"], new).hashes[row["file"]] = row["git_blob_sha1"]
    return dict(sorted(found.items()))


def check_language(given: object) -> str:
    """The catalogue's code for a language, or else a ValueError that lists them all."""
    lang = given.lower() if isinstance(given, str) else ""
    if (lang := _ALIASES.get(lang, lang)) not in treebanks():
        raise ValueError(
            f"There is no pipeline for the language {given!r}. The known codes are "
            f"{', '.join(treebanks())}. For another, train one with `spacy-hmm train CORPUS "
            "--output DIR`. A saved pipeline opens with `spacy.load`, or with --model."
        )
    return lang
