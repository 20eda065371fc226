"""Arrays in, arrays out: attention, shape, SIFT, matching and geometry."""

COMPILING = "Compiling the kernels for this computer. That takes up to a minute, and only once."
