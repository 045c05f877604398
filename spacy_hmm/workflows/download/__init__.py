"""The treebanks that can be downloaded, and the cache of the pipelines trained on them."""
