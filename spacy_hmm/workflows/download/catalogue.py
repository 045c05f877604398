"""The languages that `load` knows, and their treebanks."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ...pipeline.bundled_models import DATA

RELEASE = "2.16"
BUNDLED = ("en", "zh")

_ALIASES = {"no": "nb"}  # UD's code, where spaCy has another


@dataclass(frozen=True)
class Treebank:
    """A repository of Universal Dependencies, at one commit.

    Attributes:
        hashes: The git blob hash of each file, by its name. A bundled language lists none.
    """

    repository: str
    licence: str
    genres: tuple[str, ...]
    train_words: int
    commit: str
    hashes: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """What tells it from the language's other treebanks, such as "Taiga"."""
        return self.repository.partition("-")[2]

    @property
    def url(self) -> str:
        """Its page, which has the credits and the text of the licence."""
        return f"https://github.com/UniversalDependencies/{self.repository}"

    @property
    def source(self) -> dict[str, str]:
        """Its entry among the `sources` of a pipeline's meta."""
        name = f"{self.repository.replace('_', ' ').replace('-', ' ')} {RELEASE}"
        return {"name": name, "url": self.url, "license": self.licence}


@dataclass(frozen=True)
class Listing:
    """What the catalogue has for one language.

    Attributes:
        defaults: The names of the treebanks that suit ordinary text best.
    """

    code: str
    scripts: tuple[str, ...]
    defaults: tuple[str, ...]
    treebanks: list[Treebank] = field(default_factory=list)

    def choose(self, names: Iterable[str] = ()) -> list[Treebank]:
        """The treebanks of these names, or else the defaults, in the catalogue's order.

        "Taiga", "ru_taiga" and "UD_Russian-Taiga" all name one, in any letter case.
        """
        by_name = {
            name.lower(): treebank
            for treebank in self.treebanks
            for name in (
                treebank.name,
                f"{self.code}_{treebank.name}",
                treebank.repository,
                treebank.repository.removeprefix("UD_"),
            )
        }
        chosen = []
        for name in list(names) or self.defaults:
            if str(name).strip().lower() not in by_name:
                known = ", ".join(treebank.name for treebank in self.treebanks)
                raise ValueError(f"'{self.code}' has no treebank {name!r}. Choose from {known}.")
            chosen.append(by_name[name.strip().lower()])
        return [treebank for treebank in self.treebanks if treebank in chosen]

    def meta(self, treebanks: Sequence[Treebank], others: Iterable[dict]) -> dict[str, Any]:
        """What the meta of a pipeline says of the treebanks and other sources that it learnt."""
        sources = [*(treebank.source for treebank in treebanks), *others]
        return {
            "name": "_".join(["hmm", *(treebank.name.lower() for treebank in treebanks)]),
            "license": " AND ".join(dict.fromkeys(source["license"] for source in sources)),
            "sources": sources,
            "genres": list(dict.fromkeys(genre for each in treebanks for genre in each.genres)),
            "scripts": list(self.scripts),
        }


@cache
def languages() -> dict[str, Listing]:
    """Each language's listing, by its code."""
    found = {
        row["language"]: Listing(
            row["language"],
            tuple(row["scripts"].split(", ")),
            tuple(row["default_treebanks"].split()),
        )
        for row in _rows("languages.tsv")
    }
    for row in _rows("treebanks.tsv"):  # which has a row for each file
        treebanks = found[row["language"]].treebanks
        if not treebanks or treebanks[-1].repository != row["repository"]:
            genres, size = tuple(row["genres"].split(", ")), int(row["train_words"])
            treebanks.append(
                Treebank(row["repository"], row["licence"], genres, size, row["commit"])
            )
        if row["file"]:
            treebanks[-1].hashes[row["file"]] = row["git_blob_sha1"]
    return found


def _rows(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader((DATA / name).read_text("utf-8").splitlines(), delimiter="\t")


def check_language(given: object) -> str:
    """The catalogue's code for a language, or else a ValueError that lists them all."""
    lang = given.lower() if isinstance(given, str) else ""
    if (lang := _ALIASES.get(lang, lang)) not in languages():
        raise ValueError(
            f"There is no pipeline for the language {given!r}. The known codes are "
            f"{', '.join(languages())}. For another, train one with `spacy-hmm train CORPUS "
            "--output DIR`. A saved pipeline opens with `spacy.load`, or with --model."
        )
    return lang
