"""Measuring accuracy, and the two papers' experiments."""
