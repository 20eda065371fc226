"""The first process: frames from a source."""
