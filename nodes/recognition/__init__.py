"""The fourth process: following, recognizing and learning."""
