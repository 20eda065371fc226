"""The third process: masks, keypoints and vectors at each fixation."""
