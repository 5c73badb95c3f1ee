"""Reads the body of a save, in every form that n8n and model libraries give it."""
