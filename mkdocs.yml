# The manual as a site, for Zensical.
site_name: spacy_hmm
site_description: Fast, accurate sequence labelling for spaCy
site_dir: build/site
use_directory_urls: false  # so that the built site also opens from disk

# The site is laid out as the repository is, so that a relative link works in both.
docs_dir: .
exclude_docs: |
  *
  !/*.md
  !/LICENSE
  !/corpus/*.md
  !/docs/**/*.*
  !/spacy_hmm/data/LICENSE*
  !/spacy_hmm/data/treebanks.tsv

theme:
  variant: classic
  font: false  # its fonts would be fetched from a third party
  features: [navigation.sections, navigation.footer, content.code.copy]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: google
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            members_order: source
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: README.md
  - 中文快速上手: README.zh.md
  - Contents: docs/README.md
  - Tutorial:
      - docs/tutorial/first-tagger.md
  - How-to guides:
      - docs/guides/from-sm.md
      - docs/guides/languages.md
      - docs/guides/choosing.md
      - docs/guides/training.md
      - docs/guides/existing-pipeline.md
      - docs/guides/confidence.md
      - docs/guides/corrections.md
      - docs/guides/annotation-loop.md
      - docs/guides/crf-features.md
      - docs/guides/entities.md
      - docs/guides/gazetteers.md
      - docs/guides/lexicons.md
      - docs/guides/neural.md
      - docs/guides/distillation.md
      - docs/guides/segmentation.md
      - docs/guides/scaling.md
      - docs/guides/plain-hmm.md
      - docs/guides/plain-crf.md
      - docs/guides/development.md
  - Reference:
      - docs/reference/english.md
      - docs/reference/hmm-tagger.md
      - docs/reference/crf-tagger.md
      - docs/reference/neural-tagger.md
      - docs/reference/lemmatizer.md
      - docs/reference/contractions.md
      - docs/reference/ner.md
      - docs/reference/chunker.md
      - docs/reference/tokenizer.md
      - docs/reference/segmenter.md
      - docs/reference/spelling.md
      - docs/reference/cli.md
      - docs/reference/formats.md
      - docs/reference/saved-models.md
      - docs/reference/benchmarks.md
      - corpus/README.md
      - docs/reference/public-names.md
      - API:
          - Taggers and entity recognisers: docs/reference/api/components.md
          - The tokenizer: docs/reference/api/tokenizer.md
          - The segmenter: docs/reference/api/segmenter.md
          - HMM: docs/reference/api/hmm.md
          - CRF: docs/reference/api/crf.md
          - Functions and errors: docs/reference/api/functions.md
      - docs/reference/glossary.md
      - CHANGELOG.md
  - Explanation:
      - docs/explanation/hmm.md
      - docs/explanation/search.md
      - docs/explanation/crf.md
      - docs/explanation/segmenter.md
      - docs/explanation/architecture.md
