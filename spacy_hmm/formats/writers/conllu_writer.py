"""Write CoNLL-U: new blocks for a text, or a sentence's own rows with new annotations."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from spacy.tokens import Doc

from ...core.spelling import compose
from ..annotations import read_each
from ..contractions import in_words, with_english_multiwords
from ..readers.conllu import DEPREL, DEPS, FORM, HEAD, ID, LAYER_COLUMNS, MISC
from ..sentence import Sentence, are_upos, sort_features
from .rows import UnwritableCell, locate, table_rows

_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_SPACE_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}


def to_conllu(docs: Doc | Iterable[Doc]) -> str:
    """Write Docs as CoNLL-U, as `spacy-hmm tag --format conllu` writes its texts.

    Each Doc is a paragraph, with a block for each of its sentences. A token that has
    `token._.words` is a multiword token, and so is an English contraction such as "don't".
    Entities are in MISC, as `NE=B-LOC`. If all the tags are universal ones, they are written in the
    UPOS column alone.

    Args:
        docs: A Doc or several, from any pipeline.

    Returns:
        The text of a CoNLL-U file.

    Raises:
        CorpusError: A word or a label holds a tab or a line break.
    """
    docs = [docs] if isinstance(docs, Doc) else list(docs)
    if not all(isinstance(doc, Doc) for doc in docs):
        raise TypeError("to_conllu takes Docs. To make them of texts, use nlp.pipe(texts).")
    texts = [
        in_words(with_english_multiwords(text) if doc.lang_ == "en" else text)
        for doc, text in read_each(docs, "Docs")
    ]
    tags_are_upos = are_upos(tag for text in texts for tag in text.layers.get("tag", ()))
    blocks = []
    for number, text in enumerate((text for text in texts if text.words), 1):
        text.unit = "Doc"
        blocks.append(write_conllu(text, f"1-{number}", "" if number == 1 else None, tags_are_upos))
    return "".join(blocks)


def write_conllu(
    sentence: Sentence, sent_id: str = "1", newdoc: str | None = None, tags_are_upos: bool = False
) -> str:
    """One block for each sentence of a text. One read from CoNLL-U keeps its block instead.

    Args:
        sentence: A sentence, or a paragraph with its `sentence_starts`.
        sent_id: The ID of the sentence, or what the IDs of a paragraph's sentences start with.
        newdoc: The ID of the document that starts here, if one does. It may be empty.
        tags_are_upos: Whether the tags belong in the UPOS column, and not under XPOS.

    Raises:
        CorpusError: A word or a label holds a tab or a line break.
    """
    if tags_are_upos and "tag" in sentence.layers:
        tags = sentence.layers.pop("tag")
        if not sentence.has("pos"):
            sentence.layers["pos"] = tags
    try:
        if sentence.conllu is not None:
            return _updated_block(sentence, sentence.conllu)
        blocks = _new_blocks(sentence, sent_id) if sentence.words else ""
    except UnwritableCell as error:
        i, cell = error.args
        raise sentence.error(i, f"CoNLL-U cannot hold {cell!r}. Write it as jsonl.") from None
    heading = ""
    if newdoc is not None:
        heading = f"# newdoc id = {newdoc}\n" if newdoc else "# newdoc\n"
    if sentence.starts_paragraph or not sentence.is_single:
        heading += "# newpar\n"
    # The format allows one way to spell an accented letter.
    return compose(heading + blocks) if blocks else ""


def _column(sentence: Sentence, layer: str) -> list[str] | None:
    values = sentence.layers.get(layer)
    return list(map(sort_features, values)) if values and layer == "morph" else values


def _syntax(sentence: Sentence, start: int, end: int) -> tuple[list[str], list[str]]:
    """The HEAD and DEPREL of each word of a block, which must be one tree.

    A parser may find several sentences in a given one. Their roots then hang from the first, by
    UD's unspecified relation.
    """
    heads, relations = [], sentence.layers["dep"][start:end]
    root = None
    for i, head in enumerate((sentence.heads or [])[start:end], start):
        if head != i and start <= head < end:
            heads.append(str(head - start + 1))
        else:
            heads.append(root or "0")
            relations[i - start] = "dep" if root else "root"
            root = root or str(i - start + 1)
    return heads, relations


def _updated_block(sentence: Sentence, block: list[list[str]]) -> str:
    """Every row and cell stays, apart from the sentence's `layers` and what depends on them."""
    words = [row for row in block if len(row) > 1 and row[ID].isdecimal()]
    columns: list[Sequence[str] | None] = [[row[i] for row in words] for i in range(MISC + 1)]
    for layer in sentence.layers.keys() & LAYER_COLUMNS.keys():
        columns[LAYER_COLUMNS[layer]] = _column(sentence, layer)
    if "ent" in sentence.layers:
        old = sentence.misc_entity
        rest = [old.sub("", row[MISC]).strip("|") if old else row[MISC] for row in words]
        columns[MISC] = _with_entities(rest, sentence.layers["ent"], 0)
    if sentence.heads is not None and "dep" in sentence.layers:
        columns[HEAD], columns[DEPREL] = _syntax(sentence, 0, len(words))
        # The enhanced graph, with its empty nodes, restates the tree that is being replaced.
        columns[DEPS] = None
        block = [row for row in block if len(row) == 1 or "." not in row[ID]]
    new = iter(table_rows(columns[FORM:], 0, len(words)).split("\n"))
    lines = (next(new) if len(row) > 1 and row[ID].isdecimal() else "\t".join(row) for row in block)
    return "\n".join(lines) + "\n\n"


def _with_entities(misc: list[str], labels: list[str], first: int) -> list[str]:
    """The MISC cells of a block whose first word has the index `first`, with their entities."""
    if "|" in "".join(labels):
        raise UnwritableCell(*next((i, x) for i, x in enumerate(labels, first) if "|" in x))
    if labels and labels[0].startswith("I-"):  # it began in the sentence before
        labels = ["B-" + labels[0][2:], *labels[1:]]
    return list(map(_with_entity, misc, labels))


@lru_cache(1024)
def _with_entity(misc: str, label: str) -> str:
    return "|".join(item for item in (misc, label and f"NE={label}") if item not in ("", "_"))


def _new_blocks(sentence: Sentence, sent_id: str) -> str:
    words, layers = sentence.words, sentence.layers
    multiwords = sentence.multiwords if sentence.text else []
    text = sentence.text or sentence.spelt_text()
    tokens = sentence.tokens() if multiwords else ()
    starts, ends, gaps = locate([token.text for token in tokens] or words, text)
    misc = list(map(_spacing, gaps))
    # The end of a paragraph is a break already, and stands for no space.
    misc[-1] = gaps[-1] and f"SpacesAfter={_escaped(gaps[-1])}"
    if starts[0]:
        misc[0] = f"{misc[0]}|SpacesBefore={_escaped(text[: starts[0]])}".removeprefix("|")
    if multiwords:  # each word lies where its token does, and the range line tells of the spaces
        owners = [i for i, token in enumerate(tokens) for _ in range(token.start, token.end)]
        starts, ends = [starts[i] for i in owners], [ends[i] for i in owners]
        misc = [misc[i] for i in owners]
    ranges = {}
    for start, end, form in multiwords:
        ranges[start] = end, "\t".join([form, *"_" * 7, misc[start] or "_"])
        misc[start:end] = [""] * (end - start)
    if not text.isprintable():
        text = _LINE_BREAK.sub(" ", text)
    heads = relations = None
    if sentence.heads is not None and "dep" in layers:
        heads, relations = [""] * len(words), [""] * len(words)
    annotations = (_column(sentence, layer) for layer in ("lemma", "pos", "tag", "morph"))
    columns = [words, *annotations, heads, relations, None, misc]

    firsts = [0] if sentence.is_single else sentence.sentence_starts or [0]
    blocks = []
    for number, (start, end) in enumerate(pairwise([*firsts, len(words)]), 1):
        if heads and relations:
            heads[start:end], relations[start:end] = _syntax(sentence, start, end)
        if "ent" in layers:
            misc[start:end] = _with_entities(misc[start:end], layers["ent"][start:end], start)
        rows = table_rows(columns, start, end)
        blocks.append(
            f"# sent_id = {sent_id if sentence.is_single else f'{sent_id}-{number}'}\n"
            f"# text = {text[starts[start] : ends[end - 1]]}\n"
            f"{_with_ranges(rows, ranges, start) if ranges else rows}\n"
        )
    return "".join(blocks)


def _with_ranges(rows: str, ranges: dict[int, tuple[int, str]], first: int) -> str:
    """A block's rows and range lines. `ranges` has the end and the cells of each, by its start."""
    lines = rows.split("\n")
    for i in filter(ranges.__contains__, range(first, first + len(lines) - 1)):
        end, cells = ranges[i]
        lines[i - first] = f"{i - first + 1}-{end - first}\t{cells}\n{lines[i - first]}"
    return "\n".join(lines)


@lru_cache(128)
def _spacing(gap: str) -> str:
    """What MISC says of the whitespace after a word."""
    return {" ": "", "": "SpaceAfter=No"}.get(gap, f"SpacesAfter={_escaped(gap)}")


def _escaped(whitespace: str) -> str:
    return "".join(_SPACE_ESCAPES.get(c) or f"\\u{ord(c):04X}" for c in whitespace)
