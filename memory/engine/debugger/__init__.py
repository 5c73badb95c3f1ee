"""Compares contexts, and explains what one left out."""
