"""A project's own rules, the model review, operators' marks, and judging stored turns again."""
