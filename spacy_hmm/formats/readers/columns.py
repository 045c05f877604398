"""One word per line, with its annotations in columns and an empty line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from ...core.options import option
from ..entities import look_like_entities
from ..lines import CorpusError, quote
from ..sentence import Sentence
from ..table import Dialect, Row, find_dialect, find_header, is_metadata
from . import breaks, sentence_rows
from .conllu import TEXT_COMMENT
from .exports.records import HeldRecord
from .roles import LAYER_OF_ROLE, counts_up, role_by_content, role_named, settle_pos
from .textfile import TextFile

_CHUNKS = {"B-NP", "I-NP"}
# Names that mark a header even beside a word column called "Wort". "POS" and "NE" are tags too.
_HEADER_ONLY = re.compile(r"(?i:tags?|labels?|[xu]pos|pos.?tag|part.of.speech|lemma)|[Pp]os")


def read(file: TextFile) -> Iterator[Sentence | HeldRecord]:
    """The sentences of a table, which has a word to a row or a sentence to a row."""
    if table := sentence_rows.find(file.sample):
        return sentence_rows.read(file, table)
    return ColumnReader(file).read()


def header_of(sample: Sequence[str], dialect: Dialect) -> Row | None:
    """The row that names the columns, if there is one."""

    def is_header(row: Row) -> bool:
        roles = {role_named(cell) for cell in row.cells} - {"_"}
        if "word" in roles and len(roles) > 1:
            return len(row.cells) >= dialect.width
        is_even = dialect.delimiter != " " or dialect.share > 0.9
        is_full = len(row.cells) == dialect.width
        return is_even and is_full and _HEADER_ONLY.fullmatch(row.cells[-1]) is not None

    return find_header(sample, dialect, is_header)


def _count_title_lines(sample: Sequence[str], dialect: Dialect) -> int:
    """With no header, a title is a phrase alone in the first row, above an empty one."""
    if dialect.width == 1 or len(sample) < 3 or sample[0].startswith("#"):
        return 0
    (first, *rest), second = dialect.split(sample[0]), dialect.split(sample[1])
    return 1 if " " in first and not any(rest) and dialect.is_blank(second) else 0


class ColumnReader:
    """What each column of a file holds, by `columns`, by the header, or by the look of it."""

    def __init__(self, file: TextFile) -> None:
        self.file, sample = file, file.sample
        self.dialect = Dialect("\t", False) if len(file.roles) == 1 else find_dialect(sample)
        header = header_of(sample, self.dialect)
        self.skip = _count_title_lines(sample, self.dialect) if header is None else header.number
        self.header = header.text if header else None
        self.width = self.dialect.width
        self.roles = list(file.roles)
        rows = [(line, self._cells(line)) for line in sample[self.skip :]]
        self._rows = [
            row
            for line, row in rows
            if len(row) == self.width and any(row) and not self._is_comment(line, row)
        ]
        if not self.roles:
            self.roles = self._roles_in_header(header.cells) if header else self._guess_roles()
        self.roles = settle_pos(self.roles, [self._values(i) for i in range(len(self.roles))])
        if "pos" in self.roles:
            raise self._ambiguous("more than one column could be the tag")
        if "id" in self.roles and "sentence" not in self.roles:
            # An id that stays the same from row to row numbers the sentences, not the words.
            ids = self._values(column := self.roles.index("id"))
            if 2 * sum(a == b for a, b in pairwise(ids)) > len(ids):
                self.roles[column] = "sentence"
        if file.roles or self.header:
            self.width = len(self.roles)
        self._needed = max(i for i, role in enumerate(self.roles) if role != "_") + 1
        self._word = self.roles.index("word")
        self._check_words()
        for i, role in enumerate(() if file.roles else self.roles):
            labels = set(self._values(i)) - {"O"}
            if role == "_" and look_like_entities(labels) and not labels & _CHUNKS:
                file.note(f"Files with further entities in column {i + 1}, not read")
        is_numbered = "id" in self.roles or "sentence" in self.roles
        self._is_unbroken = not is_numbered and breaks.lacks_breaks(sample)

    def _values(self, column: int) -> list[str]:
        """A column's values in the sample, with the names of any numbered labels."""
        values = [row[column] for row in self._rows if column < len(row)]
        names = {str(number): name for number, name in enumerate(self.file.labels.names)}
        is_numbered = names and column > 0 and names.keys() >= set(values)
        return [names[value] for value in values] if is_numbered else values

    def _ambiguous(self, cause: str, likely: Sequence[str] = ()) -> CorpusError:
        """The refusal suggests the `likely` roles, unless the content leaves a doubt about them."""
        roles = ["_" if role == "number" else role for role in likely]
        named = [role for role in roles if role != "_"]
        advice = f"{option('columns')}: word, tag, upos, morph, lemma, ent, chunk, or _ to ignore"
        if len(named) == len(set(named)) > 1:
            advice = f"{option('columns')}. By their look, {option('columns', ','.join(roles))}"
        return CorpusError(f"{self.file.name}: {cause}. Say what each column holds with {advice}.")

    def _roles_in_header(self, names: list[str]) -> list[str]:
        roles = [role_named(name) for name in names]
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

    def _guess_roles(self) -> list[str]:
        """A usual layout is read as it looks. For any other, the user is asked."""
        roles = ["_"] * self.width
        filled = [i for i in range(self.width) if any(self._values(i))] or [0]
        if len(filled) > 2 and counts_up(self._values(filled[0])):
            roles[filled.pop(0)] = "id"
        words = self._values(filled[0])
        roles[filled.pop(0)] = "word"
        looks = {i: role_by_content(self._values(i), words) for i in filled}
        entities = [i for i in filled if looks[i] == "ent"]
        others = [i for i in filled if looks[i] not in ("ent", "_")]
        if "id" in roles and entities and entities[0] == filled[0] and len(filled) != 2:
            roles[entities[0]] = "ent"  # Universal NER: notes on the annotation follow
            return roles
        if entities:  # CoNLL-2003 has chunks before the entities; GermEval nested ones after
            roles[entities[-1 if others else 0]] = "ent"
            if others and len(entities) > 1 and _CHUNKS.intersection(self._values(entities[0])):
                roles[entities[0]] = "chunk"
        kinds = [looks[i] for i in others]
        if len(others) > 1 or kinds == ["lemma"] or (entities and kinds == ["number"]):
            for i in others:
                roles[i] = "tag" if looks[i] == "upos" and "tag" not in kinds else looks[i]
                if "root" in map(str.lower, self._values(i)) and roles[i] == "tag":
                    roles[i] = "_"  # dependency relations
            is_word_first = 2 * sum(word[:1].isdigit() for word in words) < len(words) and all(
                len(set(self._values(i))) <= len(set(words)) for i in others if roles[i] == "tag"
            )
            cause = f"it has {self.width} columns and no header"
            raise self._ambiguous(cause, roles if is_word_first else ())
        if others:
            roles[others[0]] = "tag"
            self._check_guess(words, self._values(others[0]))
        return roles

    def _check_words(self) -> None:
        words = self._values(self._word)
        if len(words) > 2 and look_like_entities(words) and "O" in words and len(set(words)) > 1:
            raise self._ambiguous(f"column {self._word + 1} holds entity labels, and not words")
        if not self.file.roles and 2 * sum(word.count(" ") > 2 for word in words) > len(words):
            raise CorpusError(
                f"{self.file.name} has a sentence to a row, such as {quote(words[0])}, but not a "
                "label for each of its words."
            )

    def _check_guess(self, words: list[str], tags: list[str]) -> None:
        """Refuse what would otherwise be misread in silence."""
        is_upper = [tag == tag.upper() for tag in tags]
        words_are_upper = all(word.isascii() and word == word.upper() for word in words)
        if len(set(words)) < len(set(tags)) and (
            (words_are_upper and 2 * sum(is_upper) < len(tags) > 5)
            or 3 * len(set(words)) < len(set(tags)) > 100
        ):
            raise CorpusError(
                f"{self.file.name}: the tags seem to come before the words. If so, give "
                f"{option('columns', 'tag,word')}. If not, give {option('columns', 'word,tag')}."
            )
        if len(tags) > 5 and tags[0].isalpha() and not is_upper[0] and all(is_upper[1:]):
            raise CorpusError(
                f"{self.file.name}: the first row, {quote(f'{words[0]} {tags[0]}')}, seems to be a "
                "title or a header. If so, delete it or name the columns word and tag. If not, "
                f"give {option('columns', 'word,tag')}."
            )

    def _cells(self, line: str) -> list[str]:
        cells = self.dialect.split(line)
        if " " in line:
            cells = [cell.strip(" ") for cell in cells]
        if len(cells) > self.width and sum(map(bool, cells)) == self.width:
            return [cell for cell in cells if cell]  # lined up with extra tabs
        if len(cells) > self.width == 4 and cells[1] == "-X-" and cells[2] == "_":
            return [*cells[:3], " ".join(cells[3:])]  # Label Studio's types may hold spaces
        return cells

    def _is_blank(self, cells: list[str]) -> bool:
        """Whether a row is empty, apart from remarks in the columns that are ignored."""
        if cells[0] or len(cells) != len(self.roles):
            return self.dialect.is_blank(cells)
        return not any(c.strip() for c, role in zip(cells, self.roles, strict=True) if role != "_")

    def _is_comment(self, line: str, cells: list[str]) -> bool:
        if not cells[0].startswith("#"):
            return False
        if self.roles[:1] == ["id"]:
            return True
        if self.dialect.delimiter == " ":
            return cells[0] == "#" and (len(cells) != self.width or is_metadata(line))
        if any(cells[1:]):  # "#a=b" with a tag is a word
            return cells[0].startswith("# ") and is_metadata(cells[0])
        return cells[0].startswith("# ") or is_metadata(cells[0])

    def _check(self, cells: list[str], line: str, number: int) -> None:
        # With spaces between cells, there is no telling which one is absent.
        fewest = self.width if self.dialect.delimiter == " " else self._needed
        if len(cells) < fewest or any(cells[self.width :]):
            raise self.file.error(
                number,
                f"expected {self.width} columns ({','.join(self.roles)}) parted by "
                f"{self.dialect.name}, but {quote(line)} has {len(cells)}.",
            )

    def _lacks_word(self, cells: list[str], line: str) -> bool:
        if self.dialect.delimiter == " " and len(cells) == self.width - 1:
            return self._word == 0 and line[0].isspace()
        return self._word < len(cells) and not cells[self._word].strip()

    def read(self) -> Iterator[Sentence]:
        rows: list[list[str]] = []
        numbers: list[int] = []
        words: list[str] = []
        text = None
        if self._is_unbroken:
            self.file.note(breaks.CUT_AT_PUNCTUATION)
        for number, line in islice(self.file.lines, self.skip, None):
            cells = self._cells(line)
            if self._is_blank(cells) or "-DOCSTART-" in cells or line == self.header:
                if rows:
                    yield self._sentence(rows, numbers, text)
                    rows, numbers, words, text = [], [], [], None
            elif self._is_comment(line, cells):
                if match := TEXT_COMMENT.match(cells[0] if line[0] == '"' else line):
                    text = match[1]
            elif self._lacks_word(cells, line):
                self.file.note("Rows with a blank word, left out", number)
            else:
                self._check(cells, line, number)
                if rows and self._starts_sentence(cells, rows[0], words):
                    yield self._sentence(rows, numbers, text)
                    rows, numbers, words, text = [], [], [], None
                rows.append(cells)
                numbers.append(number)
                words.append(cells[self._word])
        if rows:
            yield self._sentence(rows, numbers, text)

    def _starts_sentence(self, cells: list[str], first: list[str], words: list[str]) -> bool:
        """Whether a row starts a sentence after `words`, of which `first` is the first row."""
        if self._is_unbroken:
            is_inside = "ent" in self.roles and cells[self.roles.index("ent")].startswith("I-")
            return not is_inside and breaks.ends_before(words, cells[self._word])
        if "sentence" in self.roles:
            column = self.roles.index("sentence")
            return cells[column] not in ("", first[column])
        if "id" in self.roles:
            column = self.roles.index("id")
            return cells[column] == first[column] != ""
        return False

    def _sentence(self, rows: list[list[str]], numbers: list[int], text: str | None) -> Sentence:
        columns = dict(zip(self.roles, zip(*rows, strict=False), strict=False))
        sentence = Sentence(list(columns["word"]), {}, self.file.name, numbers)
        for role, layer in LAYER_OF_ROLE.items():
            if role in columns:
                self.file.labels.set_layer(sentence, layer, columns[role])
        if text:
            sentence.set_text(text)
        return sentence
