"""What needs more than one frame: attention over time, following and learning."""
