"""Bringing in history: from a file, or from an n8n server."""
