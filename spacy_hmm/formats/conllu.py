"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .lines import Line, error_at, quote
from .sentence import Multiword, Sentence
from .table import Dialect, find_dialect

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
_COLUMNS = {"lemma": LEMMA, "pos": UPOS, "tag": XPOS, "morph": FEATS, "dep": DEPREL}

TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)", re.IGNORECASE)
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_ENTITY = re.compile(r"(?:^|\|)(?:NER?|ner?|name)=(?=O\b|[BILUESM]-)([^|]*)")


def recognise(sample: Sequence[str], dialect: Dialect) -> bool:
    """Whether at least half of the rows have an ID and ten cells, or nearly ten."""
    rows = [dialect.split(line) for line in sample if not line.lstrip('"').startswith("#")]
    rows = [row for row in rows if any(row)]
    # Ten cells parted by spaces may be a sentence that starts with a number.
    narrowest = 10 if dialect.delimiter == " " else 9
    full = [
        row
        for row in rows
        if _ID.fullmatch(row[ID].strip())
        and narrowest <= len(row)
        and not any(row[11:])
        and re.fullmatch(r"_?|[0-9]+", row[HEAD].strip())
    ]
    return bool(full) and 2 * len(full) >= len(rows)


def read(lines: Iterable[Line], name: str, sample: Sequence[str]) -> Iterator[Sentence]:
    """Comments after the last sentence come as a sentence of no words."""
    dialect = find_dialect(sample)
    if dialect.quoting == "needed" and not any(line.endswith("\t") for line in sample):
        dialect = replace(dialect, quoting="none")  # a spreadsheet would have padded short rows
    # Some treebanks label only the entities, and leave the words outside them unmarked.
    labels = {label for line in sample for label in _ENTITY.findall(dialect.split(line)[-1])}
    unmarked = "O" if labels and "O" not in labels else ""
    rows: list[list[str]] = []
    numbers: list[int] = []
    has_words = False
    for number, line in lines:
        cells = dialect.split(line)
        if cells[ID].lstrip().startswith("#"):
            rows.append([cells[ID] if line[0] == '"' else _unpadded(line, dialect)])
        elif cells[ID].strip() or "".join(cells).strip():
            if len(cells) != 10 or "" in cells or " " in line:
                cells = _tidy(cells, name, number, dialect)
            if cells[ID].upper() == "ID" and cells[FORM].upper() == "FORM":
                continue
            rows.append(cells)
            has_words = True
        else:
            if has_words:
                yield _sentence(rows, numbers, name, unmarked)
                rows, numbers, has_words = [], [], False
            continue
        numbers.append(number)
    if rows:
        yield _sentence(rows, numbers, name, unmarked)


def _unpadded(comment: str, dialect: Dialect) -> str:
    return comment.lstrip().removesuffix(dialect.delimiter * 9)


def _tidy(cells: list[str], name: str, number: int, dialect: Dialect) -> list[str]:
    cells = [cell.strip(" ") for cell in cells]
    if len(cells) < 10 or any(cells[10:]):
        raise error_at(
            name,
            number,
            f"a CoNLL-U row has 10 columns, but {quote(' '.join(cells))} has {len(cells)}, "
            f'parted by {dialect.name}. A comment or a title must start with "#".',
        )
    if not cells[FORM]:
        raise error_at(name, number, 'the word (FORM) is empty. A title must start with "#".')
    return [cell or "_" for cell in cells[:10]]


def _sentence(rows: list[list[str]], numbers: list[int], name: str, unmarked: str) -> Sentence:
    words: list[list[str]] = []
    lines: list[int] = []
    sentence = Sentence([], {}, name, lines, conllu=rows)
    joined: set[int] = set()  # the ends of tokens that no space follows
    text = None
    covered = covered_at = 0
    for number, row in zip(numbers, rows, strict=True):
        if len(row) == 1:
            if match := TEXT_COMMENT.match(row[0]):
                text = match[1]
            continue
        end = len(words) + 1
        match = None if row[ID] == str(end) else _ID.fullmatch(row[ID])
        if row[ID] == str(end):
            words.append(row)
            lines.append(number)
        elif match and match[2] == "." and int(match[1]) == len(words):
            continue
        elif match and match[2] and covered < int(match[1]) == end < int(match[3]):
            covered, covered_at = int(match[3]), number
            sentence.multiwords.append(Multiword(end - 1, covered, row[FORM]))
            end = covered
        else:
            raise error_at(
                name,
                number,
                f"expected the ID {end} but found {quote(row[ID])}. Words count from 1, and an "
                "empty line stands between sentences and nowhere else.",
            )
        if "SpaceAfter=No" in row[MISC]:
            joined.add(end)
    if covered > len(words):
        raise error_at(name, covered_at, "this multiword token runs past the end of its sentence.")
    if not words:
        return sentence

    columns = list(zip(*words, strict=True))
    sentence.words = list(columns[FORM])
    _annotate(sentence, columns, unmarked)
    if not (text and sentence.set_text(text)) and (text or joined):
        tokens = sentence.tokens()
        sentence.set_text("".join(t.text + ("" if t.end in joined else " ") for t in tokens))
    return sentence


def _annotate(sentence: Sentence, columns: list[tuple[str, ...]], unmarked: str) -> None:
    for layer, column in _COLUMNS.items():
        values = ["" if value == "_" else value for value in columns[column]]
        # Beside a part of speech, "_" under FEATS says that the word has no features.
        if any(values) or (layer == "morph" and "pos" in sentence.layers):
            sentence.layers[layer] = values
    if "_" not in columns[HEAD] and "_" not in columns[DEPREL]:
        sentence.heads = _heads(sentence, columns[HEAD])
    if sentence.heads is not None:
        sentence.layers["dep"] = ["ROOT" if dep == "root" else dep for dep in columns[DEPREL]]
    if unmarked or _ENTITY.search("|".join(columns[MISC])):
        matches = map(_ENTITY.search, columns[MISC])
        sentence.set_entities([match[1] if match else unmarked for match in matches])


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


def write(sentence: Sentence) -> str:
    """A sentence read from CoNLL-U keeps every row, and every cell outside its `layers`."""
    rows = [list(row) for row in sentence.conllu or _new_rows(sentence)]
    words = [row for row in rows if len(row) > 1 and row[ID].isdecimal()]
    for layer, values in sentence.layers.items():
        for i, (row, value) in enumerate(zip(words, values, strict=True)):
            if layer == "ent":
                _check(sentence, i, value, "\t\n\r|")
                rest = _ENTITY.sub("", row[MISC]).split("|")
                items = [*rest, f"NE={value}" if value else ""]
                row[MISC] = "|".join(item for item in items if item not in ("", "_")) or "_"
            else:
                row[_COLUMNS[layer]] = _check(sentence, i, value) or "_"
    return "".join("\t".join(row) + "\n" for row in rows) + "\n"


def _new_rows(sentence: Sentence) -> list[list[str]]:
    rows = [[f"# text = {' '.join(sentence.text.strip().splitlines())}"]] if sentence.text else []
    for i, word in enumerate(sentence.words):
        is_joined = sentence.spaces and not sentence.spaces[i] and i + 1 < len(sentence.words)
        misc = "SpaceAfter=No" if is_joined else "_"
        rows.append([str(i + 1), _check(sentence, i, word), *"_______", misc])
    return rows


def _check(sentence: Sentence, i: int, value: str, forbidden: str = "\t\n\r") -> str:
    if value != value.strip(" ") or any(character in value for character in forbidden):
        raise sentence.error(i, f"CoNLL-U cannot hold {value!r}. Write it as jsonl.")
    return value
