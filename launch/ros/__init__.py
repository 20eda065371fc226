"""Foveate as a node of a live ROS 2 graph."""
