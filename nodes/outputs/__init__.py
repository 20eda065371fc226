"""Where results go: files, videos and bags."""
