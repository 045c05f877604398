"""A MkDocs hook that lays the site out as the repository is, with README.md as its home page.

MkDocs alone takes only docs/. This way a relative link works both on the site and in a clone.
"""

from pathlib import Path

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent
DATA = ("spacy_hmm/data/LICENSE*", "spacy_hmm/data/treebanks.tsv")
PUBLISHED = ("*.md", "LICENSE", "corpus/*.md", *DATA, "docs/**/*.*")


def on_files(files, config):
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [path.relative_to(ROOT) for pattern in PUBLISHED for path in ROOT.glob(pattern)]
    ours = [File(str(p), str(ROOT), config.site_dir, config.use_directory_urls) for p in paths]
    return Files(theme + ours)
