"""Comparing descriptors, patterns and colours."""
