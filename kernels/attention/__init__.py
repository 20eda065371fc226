"""The two attention models and the shape estimator."""
