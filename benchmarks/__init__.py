"""The measurements in docs/reference/benchmarks.md. `python -m benchmarks --help` lists them."""

import os

# Every figure is for one thread. NumPy and PyTorch read these when they are first imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
