"""Train the bundled Chinese segmenter, tagger, lemmatizer and recogniser.

    python scripts/build_zh_model.py CORPORA

CORPORA is a folder with zh_gsdsimp-ud-train and zh_gsdsimp-ud-dev, each as .conllu and as .iob2.
It needs the packages jieba and opencc. spacy_hmm/data/LICENSE-zh.txt gives every source.

The models read a traditional character as its simplified one. Training them on both scripts would
count twice whatever the two spell alike, which costs accuracy, and would make them larger.
"""

import sys
from dataclasses import replace
from importlib.resources import files
from operator import itemgetter
from pathlib import Path

import regex
import spacy
from opencc import OpenCC
from spacy.vocab import Vocab

from spacy_hmm import lemmas, segmenter
from spacy_hmm.core.alphabets import spelling_of
from spacy_hmm.core.spelling_table import Spelling
from spacy_hmm.formats import Corpus, Sentence
from spacy_hmm.formats.lexicon import LexiconFile
from spacy_hmm.lexicon import Lexicon, Source
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.lemmatizer import Lemmatizer
from spacy_hmm.pipeline.migrations import FORMATS
from spacy_hmm.pipeline.tokenizers.segmenter import Segmenter

SENTENCES = Path(__file__).with_name("everyday_chinese.txt")
WORDS = Path(__file__).with_name("everyday_chinese_words.txt")
JIEBA = Source("jieba's dictionary", "Sun Junyi", "MIT", "https://github.com/fxsjy/jieba")

# What Taiwan and Hong Kong write, and OpenCC's table of characters leaves as it is.
REGIONAL = dict(zip("著藉瞭砲妳牠「」『』‧", "着借了炮你它“”‘’·", strict=True))

# In place of a frequency band, so that the segmenter learns to trust these words more than others.
EVERYDAY = "Frequency=Everyday"
RAREST = "Frequency=1e0"

# Words are short and have no letter case, so the first and last characters say most of a name.
ENTITY_TEMPLATES = [
    "word[0]", "lower[-2]", "lower[-1]", "lower[1]", "lower[2]",
    "lower[-1] + lower[0]", "lower[0] + lower[1]", "shape[-1]", "shape[0]", "shape[1]",
    "prefix1[0]", "prefix2[0]", "suffix1[0]", "suffix2[0]",
    "prefix1[0] + shape[0]", "suffix1[0] + shape[0]",
    "lower[-1] + shape[0]", "shape[0] + lower[1]",
    "prefix1[-1]", "suffix1[-1]", "prefix1[1]", "suffix1[1]", "suffix1[2]",
    "hmm[-2]", "hmm[-1]", "hmm[0]", "hmm[1]", "hmm[2]",
    "usual[-2]", "usual[-1]", "usual[0]", "usual[1]", "usual[2]",
    "usual[-1] + usual[0]", "usual[0] + usual[1]",
    "usual[0] + shape[0]", "usual[0] + lower[1]", "usual[-1] + lower[0]",
]  # fmt: skip


def simplified_characters() -> dict[str, str]:
    """The simplified form of each traditional character. None of those forms is a key too."""
    han = regex.findall(r"\p{Han}", "".join(map(chr, range(0x3400, 0xA000))))
    converted = OpenCC("t2s").convert(OpenCC("hk2t").convert(" ".join(han))).split()
    pairs = {old: new for old, new in zip(han, converted, strict=True) if old != new} | REGIONAL
    return {old: pairs.get(new, new) for old, new in pairs.items()}


def rows_of(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text("utf-8").splitlines() if line[0] != "#"]


def everyday_sentences() -> list[Sentence]:
    sentences = []
    for row in rows_of(SENTENCES):
        words, tags, pos, types = zip(*(f"{item}/".split("/")[:4] for item in row), strict=True)
        entities = [
            f"{'I' if own == before else 'B'}-{own}" if own else "O"
            for before, own in zip(["", *types], types, strict=False)
        ]
        layers = {"tag": list(tags), "pos": list(pos), "ent": entities}
        sentences.append(Sentence(list(words), layers, SENTENCES.name, [], [False] * len(words)))
    return sentences


def everyday_words() -> dict[str, str]:
    """Each word's tag."""
    return {word: tag for tag, *words in rows_of(WORDS) for word in words}


def dictionary(simplify) -> dict[str, tuple[str, str]]:
    """Each simplified word's tag and frequency band. Of two spellings, the commoner decides."""
    rows = LexiconFile(Path(str(files("jieba") / "dict.txt")), unspaced=True)
    entries = {
        simplify(word): (tag, band) for word, _, tag, band in sorted(rows, key=itemgetter(3))
    }
    return entries | {simplify(word): (tag, EVERYDAY) for word, tag in everyday_words().items()}


def compiled(entries: dict[str, tuple[str, str]]) -> Lexicon:
    return Lexicon.compile(((word, word, *entry) for word, entry in entries.items()), JIEBA)


def train_segmenter(sentences, entries, characters) -> segmenter.SegmentationModel:
    corpus = [sentence.words for sentence in sentences] + [[word] for word in everyday_words()]
    table = str.maketrans(characters)
    model = segmenter.train(
        ([word.translate(table) for word in words] for words in corpus), compiled(entries)
    )
    symbols = set(model.symbols)
    variants = {old: new for old, new in characters.items() if new in symbols}
    return replace(model, variants=variants, lexicon=None)


def spelling_with(characters: dict[str, str]) -> Spelling:
    spelling = spelling_of("zh")
    simplified = {old: spelling.plain(new) for old, new in characters.items()}
    table = str.maketrans(simplified)
    letters = {letter: read.translate(table) for letter, read in spelling.letters.items()}
    return spelling.replace(letters=letters | simplified)


def trained(factory, corpus, spelling, lexicon=None, **config):
    nlp = spacy.blank("zh")
    component = nlp.add_pipe(factory, config=config)
    component.base_spelling = spelling
    if lexicon:
        component.set_lexicon(lexicon)
    component.train((sentence.to_doc(nlp.vocab) for sentence in corpus), nlp)
    return component


def save(kind: str, payload: dict) -> None:
    path = bundled_path("zh", kind)
    FORMATS[kind].write(path, payload)
    print(f"{path}: {path.stat().st_size:,} bytes")


def main(folder: Path) -> None:
    everyday, characters = everyday_sentences(), simplified_characters()
    tagged, named = (
        [*Corpus([folder / f"zh_gsdsimp-ud-{part}.{kind}" for part in ("train", "dev")]), *everyday]
        for kind in ("conllu", "iob2")
    )
    for sentence in tagged:  # the treebank calls some foreign words determiners, such as "iPhone"
        pairs = zip(sentence.layer("tag"), sentence.layer("pos"), strict=True)
        sentence.layers["pos"] = ["X" if tag == "FW" else pos for tag, pos in pairs]
    spelling = spelling_with(characters)
    entries = dictionary(spelling.plain)

    model = train_segmenter(named, entries, characters)
    save("segmenter", Segmenter(Vocab(), lang=None).to_payload() | {"model": model.to_payload()})

    # Rare words of three characters or more are half of the dictionary, and do not help the tagger.
    words = {word: each for word, each in entries.items() if len(word) < 3 or each[1] != RAREST}
    tagger = trained("hmm_tagger", tagged, spelling, compiled(words))
    # The HMMs' tables are left out to keep the wheel small. They are quick to estimate.
    small = tagger.hmm.to_small_payload() | {"screen": True}
    save("hmm_tagger", tagger.to_payload() | {"model": small})

    recogniser = trained("crf_ner", named, spelling, templates=ENTITY_TEMPLATES, compress=True)
    payload = recogniser.to_payload()
    payload["model"]["hmm"] = recogniser.trained.hmm.to_small_payload()
    save("crf_ner", payload)

    # A lemmatizer that has learnt nothing leaves each word as it is written.
    save("hmm_lemmatizer", Lemmatizer(Vocab()).to_payload() | {"model": lemmas.train([]).tables})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
