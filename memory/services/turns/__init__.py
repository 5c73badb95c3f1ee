"""Load and save, and what a close or a correction sets in motion."""
