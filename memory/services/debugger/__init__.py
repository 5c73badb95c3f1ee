"""Why a turn was sent what it was sent."""
