"""Summaries: the active one, those of finished conversations, and who writes them."""
