"""Looking after the server itself: scheduled backups and its health."""
