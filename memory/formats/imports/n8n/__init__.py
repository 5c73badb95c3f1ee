"""n8n executions, as its API, its editor and its database give them."""
