"""The database itself: transactions, backups, secrets at rest and the full-text index."""
