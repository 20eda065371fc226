"""Homographies, polygons and picture sizes."""
