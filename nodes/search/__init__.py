"""Finding stored views among a picture's keypoints."""
