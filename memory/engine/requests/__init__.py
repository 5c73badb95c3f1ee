"""Reads what callers send: bodies, thread names and filters."""
