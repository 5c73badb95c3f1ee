"""The HTTP server: its socket, its processes and waitress."""
