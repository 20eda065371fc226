"""Where frames come from: cameras, streams, videos and photos."""
