"""A corpus's sentences joined into longer texts, such as the paragraphs of its raw text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...formats import Sentence


def as_one_doc(sentences: Sequence[Sentence], vocab: Vocab, **annotations: Any) -> Doc:
    """The words and the sentence starts, with any of the annotations that `Doc` takes."""
    words = [word for sentence in sentences for word in sentence.words]
    starts: list[Any] = [i == 0 for sentence in sentences for i in range(len(sentence.words))]
    return Doc(vocab, words, sent_starts=starts, **annotations)


def join_paragraphs(sentences: Iterable[Sentence], max_characters: int) -> Iterator[Sentence]:
    """Yield each paragraph as one `Sentence`, with its `sentence_starts`.

    A paragraph starts with a file, where the file says so, and where the last one would pass
    `max_characters`. A text whose sentence breaks are unknown is a paragraph of its own.
    """
    run: list[Sentence] = []
    size = 0
    for sentence in sentences:
        length = 1 + len(sentence.text or " ".join(sentence.words))
        if run and (_starts_paragraph(sentence, run[-1]) or size + length > max_characters):
            yield _joined(run)
            run, size = [], 0
        run.append(sentence)
        size += length
    if run:
        yield _joined(run)


def _starts_paragraph(sentence: Sentence, before: Sentence) -> bool:
    are_single = sentence.is_single and before.is_single
    return sentence.starts_paragraph or sentence.file != before.file or not are_single


def _joined(sentences: list[Sentence]) -> Sentence:
    """One space parts the sentences."""
    first = sentences[0]
    starts = list(accumulate((len(s.words) for s in sentences[:-1]), initial=0))
    placed = list(zip(starts, sentences, strict=True))
    names = dict.fromkeys(name for sentence in sentences for name in sentence.layers)
    paragraph = Sentence(
        [word for sentence in sentences for word in sentence.words],
        {name: [value for s in sentences for value in s.layer(name)] for name in names},
        first.file,
        [line for sentence in sentences for line in sentence.lines],
        unit=first.unit,
        is_single=False,
        sentence_starts=starts if first.is_single else None,
    )
    paragraph.multiwords = [
        token._replace(start=start + token.start, end=start + token.end)
        for start, sentence in placed
        for token in sentence.multiwords
    ]
    if all(sentence.heads is not None for sentence in sentences):
        paragraph.heads = [start + head for start, s in placed for head in s.heads or ()]
    if all(sentence.text is not None for sentence in sentences):
        paragraph.set_text(" ".join(sentence.text or "" for sentence in sentences))
    return paragraph
