"""Outgoing HTTP. Every request goes through `http.send`."""
