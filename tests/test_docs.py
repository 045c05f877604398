"""Run the examples of every page, and check its links.

A page's python and sh blocks run in order in a folder with copies of corpus/ and configs/. The
Python blocks share a namespace. `<!-- not run: reason -->` on the line before a block skips it.
"""

import os
import re
import shutil
import subprocess
import sys
import types
from importlib.metadata import distribution
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("corpus/*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)")
SITE = (ROOT / "mkdocs.yml").read_text("utf-8")
PUBLISHED = {path.resolve() for kept in re.findall(r"!/(.*)", SITE) for path in ROOT.glob(kept)}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(ROOT).as_posix())


def examples(text):
    for block in BLOCK.finditer(text):
        skipped, language, code = block.groups()
        if language in ("python", "sh") and not skipped:
            yield language, text.count("\n", 0, block.start(3)), code


def run_shell(code):
    if not (bash := shutil.which("bash")):
        pytest.skip("needs bash")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        [bash, "-euo", "pipefail", "-c", code],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, f"{code}\n{result.stdout}\n{result.stderr}"


@every_page
def test_examples_run(page, tmp_path, monkeypatch):
    for name in ("corpus", "configs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("docs_example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for language, lines_before, code in examples(page.read_text("utf-8")):
        if language == "sh":
            run_shell(code)
        else:
            exec(compile("\n" * lines_before + code, page, "exec"), vars(module))


@every_page
def test_links_lead_somewhere(page):
    for name, anchor in LINK.findall(BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / name if name else page
        assert target.resolve() in PUBLISHED, name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_page_is_in_the_site_s_navigation():
    listed = {ROOT / name for name in re.findall(r"\S+\.md$", SITE, re.MULTILINE)}
    assert set(PAGES) - listed == set()


def test_every_entry_point_is_listed_as_public():
    page = (ROOT / "docs/reference/public-names.md").read_text("utf-8")
    points = distribution("spacy_hmm").entry_points
    names = [point.name for point in points if point.group not in ("console_scripts", "spacy_cli")]
    assert names
    assert [name for name in names if f"`{name}`" not in page] == []
