"""Collections of reference notes."""
