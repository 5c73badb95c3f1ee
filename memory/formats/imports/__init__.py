"""Readers for history kept elsewhere. `reading.read_file` turns any of them into save bodies, oldest first."""
