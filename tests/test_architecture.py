"""Imports point down the layers of docs/explanation/architecture.md, and form no cycle."""

import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import spacy_hmm

PACKAGE = Path(__file__).parents[1] / "spacy_hmm"
LAYERS = ["core", "lexicon", "lattice", "hmm", "crf", "neural", "segmenter", "lemmas"]
ABOVE = ["formats", "docio", "pipeline", "workflows", "root", "cli"]
IMPORT = re.compile(r"^ *from (\.[\w.]*) c?import (?:\(([^)]*)\)|(.*))", re.MULTILINE)

pytestmark = pytest.mark.skipif(not PACKAGE.is_dir(), reason="needs the sources")


def sources():
    for file in PACKAGE.glob("**/*"):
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


def layer_of(module):
    """The package's root gathers the public names, so it lies between the jobs and the commands."""
    return {"": "root", "__main__": "cli"}.get(name := "".join(module.split(".")[1:2]), name)


def test_imports_point_down():
    rank = {name: number for number, name in enumerate(LAYERS + ABOVE)}
    pairs = [(a, b) for a, imported in imports().items() for b in imported]
    assert len(pairs) > 100 and ("spacy_hmm", "spacy_hmm.workflows.load.loading") in pairs
    assert [(a, b) for a, b in pairs if rank[layer_of(a)] < rank[layer_of(b)]] == []


def test_the_root_loads_each_name_from_the_module_that_type_checkers_are_told():
    homes = {f"spacy_hmm{home}" for home in spacy_hmm._HOMES.values()}
    assert homes <= imports()["spacy_hmm"]
    assert all(getattr(spacy_hmm, name) for name in spacy_hmm.__all__)


def test_imports_form_no_cycle():
    assert list(TopologicalSorter(imports()).static_order())


def test_the_lower_layers_do_not_know_spacy():
    spacy_import = re.compile(r"^ *(from|import) spacy\b", re.MULTILINE)
    lower = [(module, text) for module, _, text in sources() if layer_of(module) in LAYERS]
    assert lower and [module for module, text in lower if spacy_import.search(text)] == []
