"""The taggers beside their peers, all trained on the English Web Treebank."""

import random
from functools import partial
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .common import ROOT, Table, Trial, accuracy, median_seconds, per_second, read, timed
from .contestants import TRAINERS

FEW_SENTENCES = 300
PLOT = ROOT / "docs" / "images" / "speed-accuracy.svg"
COLOURS, PEER_COLOUR = {"`hmm_tagger`": "#c2410c", "`crf_tagger`": "#1d4ed8"}, "#5b6775"


def plot(points: dict[str, tuple[float, float]], path: Path) -> None:
    """Draw each tagger at its speed and its accuracy."""
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11})
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", xlabel="Words tagged per second, one thread", ylabel="Accuracy, %")
    axes.set_title("Penn tags on the English Web Treebank test set", loc="left", fontsize=11)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(color="#e5e8ec")
    axes.spines[["top", "right"]].set_visible(False)
    for name, point in points.items():
        colour, label = COLOURS.get(name, PEER_COLOUR), name.strip("`")
        axes.scatter(*point, s=70, color=colour, zorder=2)
        axes.annotate(label, point, (0, 9), textcoords="offset points", ha="center", color=colour)
    axes.margins(0.15, 0.2)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def tables(trial: Trial) -> dict[str, Table]:
    train, test = (trial.sample(read("en_ewt", split)) for split in ("train", "test"))
    trained = {name: timed(partial(trainer, train)) for name, trainer in TRAINERS.items()}
    runs = [partial(tagger.prepare, test) for tagger, _ in trained.values()]
    rows, points = [["Tagger", "XPOS", "Words/s", "Training"]], {}
    for name, spent in zip(trained, median_seconds(trial, runs), strict=True):
        tagger, training = trained[name]
        score = accuracy(tagger.tag(test), test)
        rows.append([name, f"{score:.2f}", per_second(test, spent), f"{training:.1f} s"])
        points[name] = sum(map(len, test)) / spent, score
    plot(points, PLOT if trial.is_full else trial.models / PLOT.name)

    few = list(train)
    random.Random(0).shuffle(few)
    few = few[:FEW_SENTENCES]
    scores = [f"{accuracy(trainer(few).tag(test), test):.1f}" for trainer in TRAINERS.values()]
    small = [["Words of training data", *TRAINERS], [f"{sum(map(len, few)):,}", *scores]]
    return {"taggers": rows, "small corpora": small}
