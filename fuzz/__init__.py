"""Fuzz targets for everything that reads a file. .ci/sanitize runs them."""
