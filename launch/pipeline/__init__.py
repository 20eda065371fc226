"""The four processes and their supervisor."""
