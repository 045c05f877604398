"""CoNLL-U, the format of Universal Dependencies, and its relatives CoNLL-U Plus and CoNLL-X."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS

from ..entities import is_label, spread
from ..lines import quote
from ..sentence import Multiword, Sentence
from ..table import Dialect, find_dialect
from ..tagsets import TagCounts
from ..typos import find_typos
from .roles import are_features, role_named
from .textfile import TextFile

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
LAYER_COLUMNS = {"lemma": LEMMA, "pos": UPOS, "tag": XPOS, "morph": FEATS, "dep": DEPREL}

TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)", re.IGNORECASE)
_NEW_PARAGRAPH = re.compile(r"#\s*new(?:par|doc)\b", re.IGNORECASE)
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_NAMES = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_PLUS_COMMENT = re.compile(r'"?#\s*global\.columns\s*=([^"]*)', re.IGNORECASE)
_TYPE = re.compile("[A-Z][A-Z_]*")
_LABEL = "O|[BILUESM]-[^|=]*"


def _entity_pattern(key: str, value: str = _LABEL) -> re.Pattern[str]:
    """Finds an item of MISC that is `key` and then `value`. Its one group is the label."""
    return re.compile(rf"(?:^|\|){key}({value})(?=\||$)")


_USUAL_ENTITY = _entity_pattern("(?:NER?|ner?|name)=")


def recognise(sample: Sequence[str], dialect: Dialect) -> bool:
    """Whether at least half of the rows have an ID and ten cells, or nearly ten."""
    if _declared_columns(sample):
        return True
    rows = [dialect.split(line) for line in sample if not line.lstrip('"').startswith("#")]
    rows = [row for row in rows if any(row)]
    # Ten cells parted by spaces may be a sentence that starts with a number.
    narrowest = 10 if dialect.delimiter == " " else 8
    full = [
        row
        for row in rows
        if _ID.fullmatch(row[ID].strip())
        and narrowest <= len(row)
        and not any(row[11:])
        and re.fullmatch(r"_?|[0-9]+", row[HEAD].strip())
    ]
    return bool(full) and 2 * len(full) >= len(rows)


def _declared_columns(sample: Sequence[str]) -> list[str]:
    """The columns that a CoNLL-U Plus file names in its first comment."""
    matches = filter(None, map(_PLUS_COMMENT.match, sample[:10]))
    return next((re.findall(r"[^\s,;|]+", match[1]) for match in matches), [])


class ConlluReader:
    """Reads one file. Its relatives' rows are first rewritten with the ten columns of CoNLL-U."""

    def __init__(self, file: TextFile) -> None:
        self.file = file
        self.dialect = find_dialect(file.sample)
        # A spreadsheet would have padded the short rows, or quoted every cell.
        is_saved = any(line.endswith("\t") or line.startswith('"') for line in file.sample)
        if self.dialect.delimiter == "\t" and not is_saved:
            self.dialect = replace(self.dialect, is_quoted=False)
        self.columns = _declared_columns(file.sample)
        if not self.columns and self.dialect.width == 8:  # CoNLL-X without its last two
            self.columns = _NAMES[:8]
        self.width = len(self.columns) or 10
        if self.columns and "FORM" not in map(str.upper, self.columns):
            raise file.error(1, "global.columns names no FORM, so there are no words.")
        words = [[cell.strip(" ") or "_" for cell in row] for row in self._word_rows(file.sample)]
        self.has_upos = _has_upos(words)
        self.has_features = self.has_upos or are_features([row[FEATS] for row in words])
        self.entity = _find_entities([row[MISC] for row in words])
        # Some treebanks label only the entities, and leave the words outside them unmarked.
        labels = {label for row in words for label in self.entity.findall(row[MISC])}
        self.unmarked = "O" if labels and "O" not in labels else ""

    def read(self) -> Iterator[Sentence]:
        """Comments after the last sentence come as a sentence of no words."""
        if not self.has_features:
            self.file.note("Files whose features are not of the form Case=Nom, so not read")
        rows: list[list[str]] = []
        numbers: list[int] = []
        n_rows = 0  # that are not comments
        padding = self.dialect.delimiter * (self.dialect.width - 1)  # as a spreadsheet adds
        for number, line in self.file.lines:
            cells = self.dialect.split(line)
            if cells[0].lstrip().startswith("#") and not self._is_word(cells):
                comment = cells[0] if line[0] == '"' else line.lstrip().removesuffix(padding)
                if self.columns and _PLUS_COMMENT.match(comment):
                    continue
                rows.append([comment])
            elif cells[0].strip() or "".join(cells).strip():
                if self.columns or len(cells) != 10 or "" in cells or " " in line:
                    cells = self._tidy(cells, number, n_rows + 1)
                if cells[FORM].upper() == "FORM" and cells[ID].upper() == "ID":
                    continue
                rows.append(cells)
                n_rows += 1
            else:
                if n_rows:
                    yield self._sentence(rows, numbers)
                    rows, numbers, n_rows = [], [], 0
                continue
            numbers.append(number)
        if rows:
            yield self._sentence(rows, numbers)

    def count_tags(self) -> TagCounts:
        """How many words have each pair of an XPOS and a UPOS. This is faster than reading."""
        rows = self._word_rows(line for _, line in self.file.lines)
        kinds = Counter((row[UPOS], row[XPOS]) for row in rows)
        counts: TagCounts = Counter()
        for pair, count in kinds.items():
            coarse, fine = (tag.strip().removeprefix("_") for tag in pair)
            counts[(fine, coarse) if self.has_upos else (fine or coarse, "")] += count
        return counts

    def _word_rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """The rows that look like words, at a glance and with no checks."""
        rows = (self.dialect.split(line) for line in lines if not line.startswith("#"))
        rows = (row for row in rows if len(row) >= self.width and any(row))
        if self.columns:
            rows = (self._in_ten_columns(row, 1) for row in rows)
        return (row for row in rows if row[ID].strip().isdecimal())

    def _is_word(self, cells: list[str]) -> bool:
        """Whether a row that begins with "#" is a word, as it may be where FORM comes first."""
        return (
            self.columns[:1] == ["FORM"] and len(cells) == len(self.columns) and " " not in cells[0]
        )

    def _tidy(self, cells: list[str], number: int, position: int) -> list[str]:
        cells = [cell.strip(" ") for cell in cells]
        if len(cells) < self.width or any(cells[self.width :]):
            raise self.file.error(
                number,
                f"a CoNLL-U row has {self.width} columns, but {quote(' '.join(cells))} has "
                f"{len(cells)}, parted by {self.dialect.name}. A comment or a title must start "
                'with "#".',
            )
        if self.columns:
            cells = self._in_ten_columns(cells, position)
        if not cells[FORM]:
            raise self.file.error(number, 'the word (FORM) is empty. A title must start with "#".')
        return [cell or "_" for cell in cells[:10]]

    def _in_ten_columns(self, cells: list[str], position: int) -> list[str]:
        """A column that CoNLL-U lacks becomes a key of MISC. There, "*" is no annotation."""
        row, misc = [str(position), *"_" * 9], []
        for name, cell in zip(self.columns, cells, strict=False):
            if name.upper() in _NAMES[:MISC]:
                row[_NAMES.index(name.upper())] = cell
            elif cell.strip() not in ("", "_", "*"):
                misc.append(cell if name.upper() == "MISC" else f"{name}={cell.strip()}")
        row[MISC] = "|".join(misc) or "_"
        return row

    def _sentence(self, rows: list[list[str]], numbers: list[int]) -> Sentence:
        words: list[list[str]] = []
        lines: list[int] = []
        sentence = Sentence([], {}, self.file.name, lines, conllu=rows, misc_entity=self.entity)
        joined: set[int] = set()  # the ends of tokens that no space follows
        text = None
        covered = covered_at = 0  # the end of the latest multiword token, and its line
        token_labels: dict[int, str] = {}  # that a multiword token gives its words
        for number, row in zip(numbers, rows, strict=True):
            if len(row) == 1:
                if match := TEXT_COMMENT.match(row[0]):
                    text = match[1]
                elif _NEW_PARAGRAPH.match(row[0]):
                    sentence.starts_paragraph = True
                continue
            end = len(words) + 1
            if row[ID] == str(end):
                words.append(row)
                lines.append(number)
            elif (match := _ID.fullmatch(row[ID])) and match[2] == "." and int(match[1]) == end - 1:
                continue  # an empty node
            elif match and match[2] and covered < int(match[1]) == end < int(match[3]):
                covered, covered_at = int(match[3]), number
                sentence.multiwords.append(Multiword(end - 1, covered, row[FORM]))
                if label := self.entity.search(row[MISC]):
                    token_labels |= dict(enumerate(spread(label[1], covered - end + 1), end - 1))
                end = covered
            else:
                raise self.file.error(
                    number,
                    f"expected the ID {end} but found {quote(row[ID])}. Words count from 1, and an "
                    "empty line stands between sentences and nowhere else.",
                )
            if row[MISC] != "_" and "SpaceAfter=No" in row[MISC].split("|"):
                joined.add(end)
        if covered > len(words):
            raise self.file.error(
                covered_at, "this multiword token runs past the end of its sentence."
            )
        if not words:
            return sentence

        columns = list(zip(*words, strict=True))
        sentence.words = list(columns[FORM])
        notes = [row[FEATS] + row[MISC] for row in words]
        sentence.typos = tuple(find_typos(notes, columns[DEPREL]))
        self._annotate(sentence, columns)
        self._set_entities(sentence, columns[MISC], token_labels)
        if not (text and sentence.set_text(text)) and (text or joined):
            tokens = sentence.tokens()
            sentence.set_text("".join(t.text + ("" if t.end in joined else " ") for t in tokens))
        return sentence

    def _annotate(self, sentence: Sentence, columns: list[tuple[str, ...]]) -> None:
        blank = ("_",) * len(sentence.words)
        if not self.has_upos:
            tags = zip(columns[UPOS], columns[XPOS], strict=True)
            columns[XPOS] = tuple(coarse if tag == "_" else tag for coarse, tag in tags)
            columns[UPOS] = blank
        if not self.has_features:
            columns[FEATS] = blank
        for layer, column in LAYER_COLUMNS.items():
            # Beside a part of speech, "_" under FEATS says that the word has no features.
            if columns[column] != blank or (layer == "morph" and "pos" in sentence.layers):
                self.file.labels.set_layer(sentence, layer, columns[column])
        if "_" not in columns[HEAD] and "_" not in columns[DEPREL]:
            sentence.heads = _heads(sentence, columns[HEAD])
            if sentence.heads is None:
                self.file.note("Trees whose heads form a cycle, left out", sentence.lines[0])
        if sentence.heads is not None:
            sentence.layers["dep"] = ["ROOT" if dep == "root" else dep for dep in columns[DEPREL]]

    def _set_entities(self, sentence: Sentence, misc: Sequence[str], given: dict[int, str]) -> None:
        """A word's label is that in its MISC, or else the one `given` for its index."""
        if self.unmarked or given or self.entity.search("|".join(misc)):
            matches = enumerate(map(self.entity.search, misc))
            labels = [match[1] if match else given.get(i, self.unmarked) for i, match in matches]
            self.file.labels.set_layer(sentence, "ent", labels)


def _has_upos(words: Sequence[list[str]]) -> bool:
    """Whether the fourth column is UPOS. In CoNLL-X it holds a treebank's own coarse tags."""
    tags = [row[UPOS] for row in words if row[UPOS] != "_"]
    n_others = sum(tag not in UNIVERSAL_TAGS for tag in tags)
    # "." and PRT belong to the twelve tags that UD's grew from.
    return not ((n_others > 1 and 2 * n_others > len(tags)) or {".", "PRT"} & set(tags))


def _find_entities(column: Sequence[str]) -> re.Pattern[str]:
    """Where MISC has entities: under a usual key, under one that looks so, or with no key."""
    if any(label != "O" for misc in column for label in _USUAL_ENTITY.findall(misc)):
        return _USUAL_ENTITY
    values: defaultdict[str, list[str]] = defaultdict(list)
    for item in (item for misc in column for item in misc.split("|") if item != "_"):
        key, sign, value = item.rpartition("=")
        values[key + sign].append(value)
    for key in sorted(values, key=lambda key: role_named(key.rpartition(":")[2]) != "ent"):
        labels = values[key]
        are_labels = all(label[:1].isupper() and is_label(label) for label in labels)
        if are_labels and any(label[0] in "OBI" for label in labels) and "B-NP" not in labels:
            return _entity_pattern(re.escape(key))
        if role_named(key) == "ent" and all(_TYPE.fullmatch(label) for label in labels):
            return _entity_pattern(re.escape(key), "[^|]+")  # types with no prefix, as in NE=LOC
    return _USUAL_ENTITY


def _heads(sentence: Sentence, column: Sequence[str]) -> list[int] | None:
    """Each word's head, a root being its own. None if they form a cycle, where spaCy would hang."""
    heads = []
    for i, head in enumerate(column):
        if not (head.isdecimal() and len(head) < 10 and int(head) <= len(column)):
            raise sentence.error(i, f"the HEAD {quote(head)} is no word of this sentence.")
        heads.append(int(head) - 1 if int(head) else i)
    ancestors = heads
    for _ in range(len(heads).bit_length()):
        ancestors = [ancestors[i] for i in ancestors]
    return heads if all(heads[i] == i for i in ancestors) else None
