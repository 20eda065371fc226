"""Numba's options, cache and vector intrinsics."""
