"""Optical flow, camera motion and patch alignment."""
