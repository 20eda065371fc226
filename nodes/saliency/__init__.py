"""The second process: motion, and where to look."""
