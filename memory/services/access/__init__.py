"""Who may come in: accounts, members and API keys."""
