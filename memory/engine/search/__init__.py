"""Keyword search: words, questions, ranking and notes. It runs here so that every database ranks alike."""
