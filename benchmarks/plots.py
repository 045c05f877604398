"""The plots in docs/images/."""

from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure

from .common import ROOT

OURS = {"hmm_tagger": "#c2410c", "crf_tagger": "#1d4ed8"}
PEER = "#5b6775"


@contextmanager
def accuracy_plot(name, xlabel):
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11})
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", xlabel=xlabel, ylabel="Accuracy, %")
    axes.set_title("Penn tags on the English Web Treebank test set", loc="left", fontsize=11)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(color="#e5e8ec")
    axes.spines[["top", "right"]].set_visible(False)
    yield axes
    figure.savefig(ROOT / f"docs/images/{name}.svg", metadata={"Date": None, "Creator": None})


def against_speed(points):
    with accuracy_plot("speed-accuracy", "Words tagged per second, one thread") as axes:
        for name, point in points.items():
            colour = OURS.get(name, PEER)
            axes.scatter(*point, s=70, color=colour, zorder=2)
            axes.annotate(
                name, point, (0, 9), textcoords="offset points", ha="center", color=colour
            )
        axes.margins(0.15, 0.2)


def against_data(sizes, curves):
    with accuracy_plot("data-accuracy", "Words of training data") as axes:
        peer_lines = iter(["--", ":"])
        for name, scores in curves.items():
            line = "-" if name in OURS else next(peer_lines)
            axes.plot(sizes, scores, line, marker=".", color=OURS.get(name, PEER), label=name)
        axes.legend(frameon=False)
