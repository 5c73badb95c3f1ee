"""The people behind threads, and their profiles."""
