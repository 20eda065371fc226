"""Finding an object's pixels."""
