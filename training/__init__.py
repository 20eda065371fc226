"""The scripts that make the weights in kernels/network/trained. See docs/training.md."""
