"""What a tool call returned, what kind it is, and how it ended."""
