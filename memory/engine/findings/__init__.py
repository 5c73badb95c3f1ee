"""Faults in a turn, found by rule. docs/findings.md describes each."""

from memory.engine.findings.catalog import SEVERITY, TITLES, describe, finding
from memory.engine.findings.detect import detect
from memory.engine.findings.review import History, MadeCall, Sent, Turn

__all__ = ["SEVERITY", "TITLES", "History", "MadeCall", "Sent", "Turn", "describe", "detect", "finding"]
