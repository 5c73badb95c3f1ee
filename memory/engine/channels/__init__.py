"""A messaging channel as a turn meets it: its webhooks, its settings, and the gate before a reply."""
