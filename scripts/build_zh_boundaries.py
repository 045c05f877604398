"""Fit the sentence boundaries of the bundled Chinese tagger.

    python scripts/build_zh_boundaries.py zh_gsdsimp-ud-train.conllu

The treebank is an encyclopedia's, with next to no dialogue, questions or exclamations. So the model
learns from made-up paragraphs with those, which are put together from the treebank's clauses.
"""

import random
import re
import sys

from boundary_fitting import fit_and_save, marked, with_conventions

import spacy_hmm
from spacy_hmm.formats import Corpus
from spacy_hmm.pipeline.models.boundaries import find_gaps

N_MADE_UP, C1, C2 = 6000, 0.3, 0.5

ENDS = ("。", "。", "。", "！", "？", "！", "？", "!", "?", "！！", "？？", "？！", "!!!", "……。")
QUOTES = ("“”", "“”", "“”", "「」", "『』", "‘’")
PEOPLE = "他 她 我 你 他们 老人 孩子 父亲 母亲 哥哥 姐姐 医生 经理 记者 司机 小王 老李 张先生 有人"
SAYING = "说 说 问 问 道 说道 问道 答道 喊道 叫道 笑道 回答 笑着说 大声说 轻声问 对我说 說 問"
UTTERING = "说着 叫着 嚷着 念着 大喊 说完 说了声 叫了一声 说了一句 回了一句 留下一句"
DOING = "走了 笑了 点点头 摇摇头 转过身 站起来 没有动 关上了门 看着窗外 很生气 想了很久 坐了下来"


def paragraphs(clauses):
    """Yield lists of sentences."""
    pick = random.Random(0).choice
    people, saying, doing = PEOPLE.split(), SAYING.split(), DOING.split()
    uttering, then = UTTERING.split(), ["", "就", "便", "，", "然后"]

    def sentence():
        return pick(clauses) + pick(ENDS)

    def enclosed(pairs, text):
        return text.join(pick(pairs))

    for _ in range(N_MADE_UP):
        speech, tag = enclosed(QUOTES, sentence()), pick(people) + pick(saying)
        action = pick([f"{pick(people)}{pick(doing)}。", sentence()])
        cry = enclosed(QUOTES, pick(clauses)[:5] + pick("！？"))
        title = pick(clauses)[:4] + pick("！？!") + pick(["", "", pick(clauses)[:2]])
        yield pick(
            [
                [sentence(), sentence(), sentence()],
                [f"{speech}{tag}。", sentence()],
                [speech, action],
                [f"{pick(people)}{pick(uttering)}{cry}{pick(then)}{pick(doing)}。", action],
                [speech, enclosed(QUOTES, sentence())],
                [f"{tag}：{speech}", action],
                [f"{tag}：{speech}", f"{pick(people)}{pick(saying)}：{speech}"],
                [sentence(), enclosed(["（）"], sentence()), sentence()],
                [pick(clauses) + enclosed(["《》", "《》", "【】", "（）"], title) + sentence()],
                [sentence(), enclosed(["《》"], pick([title, title[:2]])) + sentence()],
            ]
        )


def main(treebank):
    nlp = spacy_hmm.load("zh")
    hmm, spelling = with_conventions(nlp)
    sentences = list(Corpus(treebank))
    pieces = (piece for each in sentences for piece in re.split("[，。]", "".join(each.words)))
    clauses = [piece for piece in pieces if 3 < len(piece) < 12 and piece.isalpha()]
    texts = [[doc] for each in paragraphs(clauses) if (doc := marked(nlp, each))]
    gold = [[sentence.to_plain_doc(nlp.vocab) for sentence in sentences]]
    fit_and_save("zh", [find_gaps(hmm, spelling, each) for each in (gold, texts)], C1, C2)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
