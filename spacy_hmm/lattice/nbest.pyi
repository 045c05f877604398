"""For compiled code only: see nbest.pxd."""
