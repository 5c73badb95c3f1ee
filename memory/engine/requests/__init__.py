"""What callers send and are sent: bodies, and the declarations of requests and replies."""
