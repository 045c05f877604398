"""Train the teacher of the bundled English taggers, which needs the `transformers` extra.

    python scripts/build_en_teacher.py en_ewt-ud-train.conllu en_ewt-ud-dev.conllu FOLDER

It is `configs/transformer.cfg` with features, and with spaCy's `senter` on the same encoder. The
result is FOLDER/model-last.
"""

import sys
from pathlib import Path

import spacy
from spacy.training.initialize import init_nlp
from spacy.training.loop import train

CONFIG = Path(__file__).parents[1] / "configs" / "transformer.cfg"
STEPS = 420  # about 1.7 passes

if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    overrides = {
        "paths.train": sys.argv[1],
        "paths.dev": sys.argv[2],
        "nlp.pipeline": ["tok2vec", "senter", "neural_tagger"],
        "components.neural_tagger.morph": True,
        "training.batcher.size": 1000,
        "training.max_steps": STEPS,
        "training.eval_frequency": STEPS,
    }
    config = spacy.util.load_config(CONFIG, overrides)
    listener = config["components"]["neural_tagger"]["model"]["tok2vec"]
    config["components"]["senter"] = {
        "factory": "senter",
        "model": {"@architectures": "spacy.Tagger.v2", "tok2vec": dict(listener)},
    }
    config["corpora"]["train"]["sentences_per_doc"] = 3
    (folder := Path(sys.argv[3])).mkdir(parents=True, exist_ok=True)
    train(init_nlp(config), folder)
