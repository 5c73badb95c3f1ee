"""Answering past turns again: one at a time, or all the test cases. Neither changes memory or a figure."""
