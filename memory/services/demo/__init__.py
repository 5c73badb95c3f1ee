"""A sample project of made-up conversations, played through the real load and save."""

from memory.services.demo.playing import add_demo

__all__ = ["add_demo"]
