"""What the built-in rules cannot reach: a project's own rules, and a model's reading of a turn. See docs/review.md."""
