"""The shipped configs, through spaCy's own commands."""

from pathlib import Path

import pytest
import spacy
from spacy.cli.debug_config import debug_config
from spacy.cli.train import train

ROOT = Path(__file__).parent.parent
NEEDS = {"bigru_crf": "torch", "transformer": "transformers"}


def paths(name):
    return dict.fromkeys(["paths.train", "paths.dev"], str(ROOT / "corpus" / name))


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.cfg")), ids=lambda path: path.stem)
def test_it_is_complete(config, capsys):
    pytest.importorskip(NEEDS.get(config.stem, "spacy"))
    debug_config(config, overrides=paths("train.conllu"))
    assert "Config is valid" in capsys.readouterr().out


@pytest.mark.parametrize("lang", ["zh", "ja", "vi"])
def test_a_language_without_spaces_gets_a_segmenter(lang, tmp_path):
    overrides = {"nlp.lang": lang, **paths("zh-train.conllu")}
    train(ROOT / "configs" / "crf_ner.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    assert [(e.text, e.label_) for e in nlp("她在上海工作。").ents] == [("上海", "LOC")]
    assert nlp.tokenizer.is_bundled == (lang == "zh")


def test_a_segmenter_is_scored_on_lines_of_words(tmp_path):
    train(ROOT / "configs" / "segmenter.cfg", tmp_path, overrides=paths("zh-words.txt"))
    assert spacy.load(tmp_path / "model-best").meta["performance"]["token_f"] > 0.9
