"""Lexicons: a form, its lemma, and perhaps its UPOS and features on each line. Or UniMorph's."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from spacy.parts_of_speech import IDS as UPOS

from .dictionary import dictionary_entries
from .files import open_binary
from .lines import CorpusError, Line, error_at, quote, read_lines, take_sample
from .table import Row, Table, find_dialect, find_header

Entry = tuple[str, str, str, str]  # a form, its lemma, its part of speech and its features

_HEADINGS = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "form": r"(?:word|surface|inflected|full)?[ _-]?forms?|words?|tokens?|surface|text",
        "lemma": r"lemmas?|(?:base|dictionary|citation)(?:[ _-]?form)?|headword|stem",
        "upos": r"upos(?:[ _]?tag)?",
        "tag": r"x?pos(?:[ _]?tag)?|tags?|part[ _-]of[ _-]speech|(?:word[ _])?class|category",
        "features": r"(?:u|morph\w*[ _])?feat(?:ure)?s|morph(?:ology)?|msd|unimorph",
    }.items()
}
_NOTE = re.compile(r'"?#\s*(name|author|licen[cs]e|url|lang)\s*[:=]\s*(.*?)"?[\t,;]*', re.I)
_COMMENT = re.compile(r'"?#(?: |[^\t]*\t*$)')  # before a tab, "#" and "#tbt" are forms
_MARKED_HEADER = re.compile(r"^#\s*(?=(?:form|lemma)\t)", re.I)
_TAG_OR_COUNT = re.compile(r"[\d.,]+|[A-Z][A-Z$]+(?: \S+)?")
_UD_FEATURES = re.compile(r"[^\s|=]+=[^\s|=]+(?:\|[^\s|=]+=[^\s|=]+)*")
_UNIMORPH_TAG = re.compile(r"[^\s=]+;[^\s=]+")
_ANY_FEATURES = re.compile(r"\w[=;]\w")
_UPOS_OF_UNIMORPH = {
    "N": "NOUN", "V": "VERB", "V.PTCP": "VERB", "V.CVB": "VERB", "V.MSDR": "VERB", "PRO": "PRON",
    "ART": "DET", "CONJ": "CCONJ", "COMP": "SCONJ",
}  # fmt: skip
_EXPECTED = "expected a form and its lemma, then perhaps its UPOS and features"
_EXPECTED_OF_UNIMORPH = "expected a lemma, a form and its features, as UniMorph has them"
_NAME_COLUMNS = "For another layout, name the columns in a first line: form, lemma, tag, features."
_SAMPLE_ROWS = 1000


class _Layout(NamedTuple):
    """The place of each column, and what the last two must hold."""

    form: int
    lemma: int
    tag: int | None
    features: int | None
    width: int | None = None  # a cell beyond it is a mistake
    has_upos: bool = False
    has_ud_features: bool = False
    is_unimorph: bool = False


class LexiconFile:
    """A file of entries, which is read as it is iterated over.

    Its `notes` and `first_rows` are filled as the reading goes.

    Args:
        unspaced: Whether the language needs a segmenter. The file may then be a list of words, in
            jieba's format.

    Attributes:
        notes: For each comment such as `# license = CC0`, its line and its value under its key.
        first_rows: The line, the form and the lemma of each of the first entries.
    """

    def __init__(self, path: Path, encoding: str = "utf-8", unspaced: bool = False) -> None:
        self.path, self.encoding, self.unspaced = path, encoding, unspaced
        self.notes: dict[str, Line] = {}
        self.first_rows: list[tuple[int, str, str]] = []

    def __iter__(self) -> Iterator[Entry]:
        """Yield the entries, or raise a CorpusError if a line is malformed or there is none."""
        with open_binary(self.path) as (name, file):
            sample, lines = take_sample(self._uncommented(read_lines(file, name, self.encoding)))
            is_dictionary = self.unspaced and not _has_lemmas(sample)
            read = _read_words if is_dictionary else _read_entries
            for line, entry in read(name, sample, lines):
                if len(self.first_rows) < _SAMPLE_ROWS:
                    self.first_rows.append((line, entry[0], entry[1]))
                yield entry
        if not self.first_rows:
            raise self.error(max(len(sample), 1), f"the lexicon is empty: {_EXPECTED}.")

    def error(self, line: int, cause: str) -> CorpusError:
        """An error that points at one of the file's lines."""
        return error_at(str(self.path), line, cause)

    def _uncommented(self, lines: Iterator[Line]) -> Iterator[Line]:
        """The lines, with an empty one for each comment, so that they keep their numbers."""
        for number, text in lines:
            if "#" in text[:2]:
                text = _MARKED_HEADER.sub("", text)
                if note := _NOTE.fullmatch(text):
                    self.notes[note[1].lower().replace("licence", "license")] = number, note[2]
                text = "" if note or _COMMENT.match(text) else text
            yield number, text


def _read_entries(
    name: str, sample: list[str], lines: Iterator[Line]
) -> Iterator[tuple[int, Entry]]:
    table, layout = _find_layout(name, sample)
    read_row = _row_reader(layout)
    for row in table.rows(lines):
        try:
            entry = read_row(row)
        except ValueError as error:
            raise error_at(name, row.number, str(error)) from None
        if entry:
            yield row.number, entry


def _read_words(name: str, sample: list[str], lines: Iterator[Line]) -> Iterator[tuple[int, Entry]]:
    """The entries of a dictionary in jieba's format, where each word is its own lemma."""
    for each in dictionary_entries(name, sample, lines):
        if each.is_wanted:
            yield each.line, (each.word, each.word, each.tag, each.features)


def _has_lemmas(sample: list[str]) -> bool:
    """Whether a header names them, or most rows have a second cell that starts as their first."""
    table = _find_table(sample)
    starts = [[cell[:1].lower() for cell in row.cells] for row in table.rows(enumerate(sample, 1))]
    n_alike = sum(first in rest for first, *rest in filter(None, starts))
    return table.header is not None or 2 * n_alike > len(starts)


def _find_layout(name: str, sample: list[str]) -> tuple[Table, _Layout]:
    dialect, header = _find_table(sample)
    table = Table(dialect, header or _find_title(dialect.rows(enumerate(sample, 1))))
    rows = list(islice(table.rows(enumerate(sample, 1)), _SAMPLE_ROWS))
    if rows and rows[0].text.lstrip().startswith(('{"', '["', "[{")):
        raise error_at(name, rows[0].number, f"this is JSON, but {_EXPECTED} on each line.")
    layout = _named_layout(header, rows) if header else _usual_layout(rows)
    for column in (layout.form, layout.lemma):
        n_tags = sum(_is_tag_or_count(row.cell(column), row.cell(layout.form)) for row in rows)
        if 2 * n_tags > len(rows) or _have_features(rows, column):
            cause = f"{_EXPECTED}, but column {column + 1} holds tags or counts. {_NAME_COLUMNS}"
            raise error_at(name, rows[0].number, cause)
    is_ud = any("=" in row.cell(layout.features) for row in rows)
    return table, layout._replace(has_ud_features=is_ud)


def _is_tag_or_count(cell: str, form: str) -> bool:
    """As "NN", "NN Haus" or "12" is beside "Häuser". An acronym's form starts as its lemma does."""
    is_unlike = cell[:1].lower() != form[:1].lower()
    return bool(cell) and (cell in UPOS or (is_unlike and bool(_TAG_OR_COUNT.fullmatch(cell))))


def _find_table(sample: list[str]) -> Table:
    dialect = find_dialect(sample)
    if dialect.delimiter == "\t" and not any('"' in line for line in sample):
        dialect = replace(dialect, is_quoted=False)  # a quotation mark further on is an entry
    return Table(dialect, find_header(sample, dialect, _is_header))


def _find_title(rows: Iterator[Row]) -> Row | None:
    """The last row of a title: phrases that stand alone in their rows, above an empty one."""
    for row, below in pairwise(rows):
        if any(row.cells[1:]) or " " not in row.cell(0):
            break
        if any(below.cells[1:]) and below.number > row.number + 1:
            return row
    return None


def _is_header(row: Row) -> bool:
    return None not in (row.find(_HEADINGS["form"]), row.find(_HEADINGS["lemma"]))


def _named_layout(header: Row, rows: list[Row]) -> _Layout:
    form, lemma, upos, tag, features = map(header.find, _HEADINGS.values())
    assert form is not None and lemma is not None
    if upos is not None:
        return _Layout(form, lemma, upos, features, has_upos=True)
    if features is None and _have_features(rows, tag):
        return _Layout(form, lemma, None, tag)
    return _Layout(form, lemma, tag, features)


def _usual_layout(rows: list[Row]) -> _Layout:
    """The layout of a file with no header."""
    if any(_UNIMORPH_TAG.fullmatch(row.cell(2)) for row in rows):
        return _Layout(1, 0, None, 2, is_unimorph=True)  # some go on with the form's morphemes
    if _have_features(rows, 2) and not any(row.cell(3) for row in rows):
        return _Layout(0, 1, None, 2, 3)
    if _have_upos(rows, 1) and any(row.cell(2) for row in rows) and not _have_upos(rows, 2):
        return _Layout(0, 2, 1, 3, 4, has_upos=True)
    return _Layout(0, 1, 2, 3, 4, _have_upos(rows, 2))


def _have_features(rows: list[Row], column: int | None) -> bool:
    cells = [cell for row in rows if (cell := row.cell(column)) not in ("", "_")]
    return 2 * sum(bool(_ANY_FEATURES.search(cell)) for cell in cells) > len(cells)


def _have_upos(rows: list[Row], column: int) -> bool:
    """Whether at least half of the tags that are in use are universal ones."""
    tags = {row.cell(column).upper() for row in rows} - {"", "_"}
    return 2 * len(tags & UPOS.keys()) >= len(tags) > 0


def _row_reader(layout: _Layout) -> Callable[[Row], Entry | None]:
    """A function from a row to its entry, which raises a ValueError for a malformed one."""
    form_at, lemma_at, tag_at, features_at, width, has_upos, has_ud_features, is_unimorph = layout
    read_tags = cache(partial(_read_tags, has_upos, has_ud_features))

    def read(row: Row) -> Entry | None:
        form, lemma = row.cell(form_at), row.cell(lemma_at)
        features = row.cell(features_at)
        if is_unimorph and not (lemma and features):
            raise ValueError(f"{_EXPECTED_OF_UNIMORPH}, but found {quote(row.text)}.")
        if is_unimorph and not form:  # a gap in the paradigm
            return None
        if not (form and lemma) or lemma == "_" != form or "\t" in form or "\t" in lemma:
            raise ValueError(f"{_EXPECTED}, but found {quote(row.text)}.")
        if width is not None and any(row.cells[width:]):
            raise ValueError(f"{_EXPECTED}, but found {quote(row.text)}. {_NAME_COLUMNS}")
        return form, lemma, *read_tags(row.cell(tag_at), features)

    return read


def _read_tags(is_upos: bool, is_ud: bool, tag: str, features: str) -> tuple[str, str]:
    """A part of speech, as a UPOS where it is one or UniMorph's features tell, and the features."""
    tag, features = ("" if cell == "_" else cell for cell in (tag, features))
    if is_upos and tag.upper() not in UPOS:
        raise ValueError(
            f"{quote(tag)} is not a universal part of speech (UPOS). Correct it or, for tags of "
            "another set, name the columns in a first line: form, lemma, tag."
        )
    if is_ud and features and not _UD_FEATURES.fullmatch(features):
        raise ValueError(f"expected features such as Case=Gen|Number=Sing, not {quote(features)}.")
    if not (tag or is_ud):
        names = (_UPOS_OF_UNIMORPH.get(name, name) for name in re.split("[;|]", features))
        tag = next((name for name in names if name in UPOS), "")
    return tag.upper() if is_upos else tag, features
