"""For compiled code only: see sums.pxd."""
