"""Reading a thread, and the one way to change it."""
