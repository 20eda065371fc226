"""Message types, their encoding, sockets and flow control."""
