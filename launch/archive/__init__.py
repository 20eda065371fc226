"""Searching recordings for known objects, much faster than a replay."""
