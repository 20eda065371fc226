"""Where objects are, in metres: from depth, from a known size, and from a flat print."""
