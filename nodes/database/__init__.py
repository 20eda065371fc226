"""The SQLite file of objects and their views."""
