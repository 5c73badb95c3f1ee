"""Faults in a turn, found by rule."""
