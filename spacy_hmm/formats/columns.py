"""One word per line, with its annotations in columns and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from spacy.parts_of_speech import IDS as UPOS

from ..core.options import option
from .conllu import TEXT_COMMENT
from .entities import look_like_entities
from .lines import CorpusError, Line, error_at, quote
from .sentence import Sentence
from .table import Dialect, find_dialect, is_metadata

# What a header or `columns` may call each role, in any letter case and with any punctuation.
_NAMES = {
    "word": "word words form wordform token tokens text orth term",
    "tag": "tag tags xpos xpostag label labels category class",
    "pos": "pos postag postags partofspeech",
    "upos": "upos upostag",
    "morph": "morph feats",
    "lemma": "lemma",
    "ent": "ent ents entity entities ne ner netag nertag nertags iob bio",
    "id": "id index tokenid wordid",
    "sentence": "sentence sent sentid sentenceid sentidx sentenceidx sentno sentenceno sentnum "
    "sentencenum sentencenumber sentenceindex",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_LAYERS = {"tag": "tag", "upos": "pos", "morph": "morph", "lemma": "lemma"}
_MAX_TITLE_LINES = 10
# Names that mark a header even beside a word column called "Wort". "POS" and "NE" are tags too.
_HEADER_ONLY = re.compile(r"(?i:tags?|labels?|[xu]pos|pos.?tag|part.of.speech|lemma)|[Pp]os")


def _role(name: str) -> str:
    return _ROLES.get(re.sub(r"[\W_]", "", name.lower()), "_")


def parse_roles(columns: str) -> list[str]:
    """The roles in a `columns` value such as "word,tag,_"."""
    names = [name.strip() for name in columns.split(",")]
    roles = [_role(name) for name in names]
    for name, role in zip(names, roles, strict=True):
        if role == "_" and name != "_":
            raise CorpusError(
                f"{option('columns')}: {quote(name)} is none of {', '.join(_NAMES)} and _ "
                "(to ignore)."
            )
        if role != "_" and roles.count(role) > 1:
            raise CorpusError(f"{option('columns')}: only one column can be {role}.")
    if "word" not in roles:
        raise CorpusError(f"{option('columns')}: one column must be word, as in word,tag,_.")
    return roles


def find_header(sample: Sequence[str], dialect: Dialect) -> int | None:
    """The index of the line that names the columns. Only a title may stand above it."""
    rows = [(i, dialect.split(line)) for i, line in enumerate(sample[:100]) if line.strip()]
    full_rows = 0
    for i, cells in rows[:_MAX_TITLE_LINES]:
        roles = {_role(cell) for cell in cells} - {"_"}
        is_named = "word" in roles and len(roles) > 1
        is_named |= (
            len(cells) == dialect.width
            and bool(_HEADER_ONLY.fullmatch(cells[-1]))
            and (dialect.delimiter != " " or dialect.share > 0.9)
        )
        if is_named and len(cells) >= dialect.width:
            return i
        full_rows += sum(map(bool, cells)) == dialect.width and not sample[i].startswith("#")
        if full_rows > 1:
            break
    return None


def _count_title_lines(sample: Sequence[str], dialect: Dialect) -> int:
    """With no header, a title is a phrase alone in the first row, above an empty one."""
    if dialect.width == 1 or len(sample) < 3 or sample[0].startswith("#"):
        return 0
    (first, *rest), second = dialect.split(sample[0]), dialect.split(sample[1])
    return int(" " in first and not any(rest) and dialect.is_blank(second))


class ColumnReader:
    """What each column of a file holds, by `columns`, by the header, or by the look of it."""

    def __init__(self, name: str, sample: Sequence[str], columns: str | None = None) -> None:
        self.name = name
        has_one_column = columns is not None and "," not in columns
        self.dialect = Dialect("\t", 1, 1.0) if has_one_column else find_dialect(sample)
        header = find_header(sample, self.dialect)
        self.skip = _count_title_lines(sample, self.dialect) if header is None else header + 1
        self.header = None if header is None else sample[header]
        self.width = self.dialect.width
        self.roles: list[str] = []
        rows = [self._cells(line) for line in sample[self.skip :] if not is_metadata(line)]
        self._rows = [row for row in rows if len(row) == self.width and any(row)]
        if columns:
            self.roles = parse_roles(columns)
        elif self.header:
            self.roles = self._roles_in_header(self.dialect.split(self.header))
        else:
            self.roles = self._guess_roles()
        if "pos" in self.roles:
            self._settle_pos()
        if "id" in self.roles and "sentence" not in self.roles:
            self._settle_id()
        if columns or self.header:
            self.width = len(self.roles)
        self._needed = max(i for i, role in enumerate(self.roles) if role != "_") + 1

    def _values(self, column: int) -> list[str]:
        return [row[column] for row in self._rows if column < len(row)]

    def _ambiguous(self, cause: str) -> CorpusError:
        example = ",".join(["word", *"_" * (self.width - 2), "tag"][:12])
        return CorpusError(
            f"{self.name}: {cause}. Say what each column holds with {option('columns')}, as in "
            f"{option('columns', example)}."
        )

    def _roles_in_header(self, names: list[str]) -> list[str]:
        roles = [_role(name) for name in names]
        for i, role in enumerate(roles):
            if role == "tag" and "ent" not in roles and look_like_entities(self._values(i)):
                roles[i] = "ent"
        if "word" not in roles:
            if roles.count("_") != 1:
                raise self._ambiguous("its header names no word column")
            roles[roles.index("_")] = "word"
        for role in roles:
            if role != "_" and roles.count(role) > 1:
                raise self._ambiguous(f"more than one column could be the {role}")
        return roles

    def _settle_pos(self) -> None:
        """People call any tag a "POS". It is UPOS only beside another tag."""
        column = self.roles.index("pos")
        if "tag" not in self.roles:
            self.roles[column] = "tag"
        elif "upos" not in self.roles and set(self._values(column)) <= {"_", *UPOS}:
            self.roles[column] = "upos"
        else:
            raise self._ambiguous("more than one column could be the tag")

    def _settle_id(self) -> None:
        """An id that stays the same from row to row numbers the sentences, not the words."""
        column = self.roles.index("id")
        ids = self._values(column)
        if 2 * sum(a == b for a, b in pairwise(ids)) > len(ids):
            self.roles[column] = "sentence"

    def _guess_roles(self) -> list[str]:
        roles = ["_"] * self.width
        filled = [i for i in range(self.width) if any(self._values(i))] or [0]
        if len(filled) > 2 and _counts_up(self._values(filled[0])):
            roles[filled.pop(0)] = "id"
        roles[filled.pop(0)] = "word"
        entities = [i for i in filled if look_like_entities(self._values(i))]
        others = [i for i in filled if i not in entities and set(self._values(i)) != {"_"}]
        if "id" in roles and entities and entities[0] == filled[0] and len(filled) != 2:
            roles[entities[0]] = "ent"  # Universal NER: notes on the annotation follow
        elif len(others) > 1:
            raise self._ambiguous(f"it has {self.width} columns and no header")
        else:
            if others:
                roles[others[0]] = "tag"
                self._check_guess(self._values(roles.index("word")), self._values(others[0]))
            if entities:  # CoNLL-2003 has chunks before the entities; GermEval nested ones after
                roles[entities[-1 if others else 0]] = "ent"
        return roles

    def _check_guess(self, words: list[str], tags: list[str]) -> None:
        """Refuse what would otherwise be misread in silence."""
        is_upper = [tag == tag.upper() for tag in tags]
        words_are_upper = all(word.isascii() and word == word.upper() for word in words)
        if len(set(words)) < len(set(tags)) and (
            (words_are_upper and 2 * sum(is_upper) < len(tags) > 5)
            or 3 * len(set(words)) < len(set(tags)) > 100
        ):
            raise CorpusError(
                f"{self.name}: the tags seem to come before the words. If so, give "
                f"{option('columns', 'tag,word')}. If not, give {option('columns', 'word,tag')}."
            )
        if len(tags) > 5 and tags[0].isalpha() and not is_upper[0] and all(is_upper[1:]):
            raise CorpusError(
                f"{self.name}: the first row, {quote(f'{words[0]} {tags[0]}')}, seems to be a "
                "title or a header. If so, delete it or name the columns word and tag. If not, "
                f"give {option('columns', 'word,tag')}."
            )

    def _cells(self, line: str) -> list[str]:
        cells = [cell.strip(" ") for cell in self.dialect.split(line)]
        if len(cells) > self.width and sum(map(bool, cells)) == self.width:
            return [cell for cell in cells if cell]  # lined up with extra tabs
        return cells

    def _is_comment(self, line: str, cells: list[str]) -> bool:
        if not cells[0].startswith("#"):
            return False
        if self.roles[0] == "id":
            return True
        if self.dialect.delimiter == " ":
            return cells[0] == "#" and (len(cells) != self.width or is_metadata(line))
        return is_metadata(cells[0]) or (cells[0].startswith("# ") and not any(cells[1:]))

    def _check(self, cells: list[str], line: str, number: int) -> None:
        # With spaces between cells, there is no telling which one is absent.
        fewest = self.width if self.dialect.delimiter == " " else self._needed
        if len(cells) < fewest or any(cells[self.width :]):
            raise error_at(
                self.name,
                number,
                f"expected {self.width} columns ({','.join(self.roles)}) parted by "
                f"{self.dialect.name}, but {quote(line)} has {len(cells)}.",
            )
        if not cells[self.roles.index("word")]:
            raise error_at(self.name, number, f"the word is empty in {quote(line)}.")

    def read(self, lines: Iterable[Line]) -> Iterator[Sentence]:
        rows: list[list[str]] = []
        numbers: list[int] = []
        text = None
        for number, line in lines:
            if number <= self.skip:
                continue
            cells = self._cells(line)
            is_break = self.dialect.is_blank(cells) or "-DOCSTART-" in cells or line == self.header
            is_comment = not is_break and self._is_comment(line, cells)
            if not (is_break or is_comment):
                self._check(cells, line, number)
            if rows and (is_break or (not is_comment and self._starts_sentence(cells, rows))):
                yield self._sentence(rows, numbers, text)
                rows, numbers, text = [], [], None
            if is_comment:
                match = TEXT_COMMENT.match(cells[0] if line[0] == '"' else line)
                text = match[1] if match else text
            elif not is_break:
                rows.append(cells)
                numbers.append(number)
        if rows:
            yield self._sentence(rows, numbers, text)

    def _starts_sentence(self, cells: list[str], rows: list[list[str]]) -> bool:
        if "sentence" in self.roles:
            column = self.roles.index("sentence")
            return cells[column] not in ("", rows[0][column])
        if "id" in self.roles:
            column = self.roles.index("id")
            return cells[column] == rows[0][column] != ""
        return False

    def _sentence(self, rows: list[list[str]], numbers: list[int], text: str | None) -> Sentence:
        columns = dict(zip(self.roles, zip(*rows, strict=False), strict=False))
        sentence = Sentence(list(columns["word"]), {}, self.name, numbers)
        for role, layer in _LAYERS.items():
            if role in columns:
                sentence.layers[layer] = ["" if cell == "_" else cell for cell in columns[role]]
        if "ent" in columns:
            sentence.set_entities(list(columns["ent"]))
        if text:
            sentence.set_text(text)
        return sentence


def _counts_up(values: list[str]) -> bool:
    numbers = [int(value) for value in values if value.isdecimal() and len(value) < 10]
    steps = sum(b in (a + 1, 0, 1) for a, b in pairwise([0, *numbers]))
    return steps > 0.8 * len(values)
