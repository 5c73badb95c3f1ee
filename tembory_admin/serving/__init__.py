"""The HTTP server and the background worker, as processes."""
