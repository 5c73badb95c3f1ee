"""The Model Context Protocol, over the same operations as the REST API."""
