"""Agent versions, and what their turns cost."""
