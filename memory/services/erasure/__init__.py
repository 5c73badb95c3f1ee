"""Erasure and retention: the only code that deletes what a thread remembers."""
