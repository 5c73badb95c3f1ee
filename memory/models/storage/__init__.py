"""How rows are packed, and the SQL of load and save."""
