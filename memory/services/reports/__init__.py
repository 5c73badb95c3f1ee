"""Lists and figures for operators."""
