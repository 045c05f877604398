"""For compiled code only: see forward_backward.pxd."""
