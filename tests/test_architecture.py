"""Imports point down the layers of docs/explanation/architecture.md, and form no cycle."""

import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "spacy_hmm"
LAYERS = ["core", "lattice", "hmm", "crf", "neural", "segmenter", "lemmas"]
ABOVE = ["formats", "docio", "pipeline", "workflows", "cli"]
IMPORT = re.compile(r"^ *from (\.[\w.]*) c?import (?:\(([^)]*)\)|(.*))", re.MULTILINE)

pytestmark = pytest.mark.skipif(not PACKAGE.is_dir(), reason="needs the sources")


def sources():
    for file in PACKAGE.glob("*/**/*"):
        if file.suffix in (".py", ".pyx", ".pxd"):
            parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
            yield (
                ".".join(parts).removesuffix(".__init__"),
                ".".join(parts[:-1]),
                file.read_text("utf-8"),
            )


def imports():
    modules = {module for module, _, _ in sources()}
    graph = {module: set() for module in modules}
    for module, package, text in sources():
        for name, *listed in IMPORT.findall(text):
            base = resolve_name(name, package)
            named = {f"{base}.{word}" for word in re.findall(r"\w+", "".join(listed))} & modules
            graph[module] |= (named or {base}) - {module}
    return graph


def test_imports_point_down():
    rank = {name: number for number, name in enumerate(LAYERS + ABOVE)}
    pairs = [(a, b) for a, imported in imports().items() for b in imported if "." in b]
    assert len(pairs) > 100
    assert [(a, b) for a, b in pairs if rank[a.split(".")[1]] < rank[b.split(".")[1]]] == []


def test_imports_form_no_cycle():
    assert list(TopologicalSorter(imports()).static_order())


def test_the_lower_layers_do_not_know_spacy():
    spacy_import = re.compile(r"^ *(from|import) spacy\b", re.MULTILINE)
    lower = [(module, text) for module, _, text in sources() if module.split(".")[1] in LAYERS]
    assert lower and [module for module, text in lower if spacy_import.search(text)] == []
