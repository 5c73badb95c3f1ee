"""Imports and the n8n servers they are pulled from."""
