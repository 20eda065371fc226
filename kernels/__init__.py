"""Arrays in, arrays out: attention, shape, SIFT, matching and geometry."""
