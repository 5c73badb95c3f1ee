"""Faults in a turn, found by rule. docs/findings.md describes each."""

from memory.engine.findings.catalog import CHECKS, SEVERITY, TITLES, describe, detect, finding
from memory.engine.findings.review import History, MadeCall, Sent, Turn

__all__ = ["CHECKS", "SEVERITY", "TITLES", "History", "MadeCall", "Sent", "Turn", "describe", "detect", "finding"]
