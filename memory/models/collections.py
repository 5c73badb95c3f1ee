"""Named reference notes."""
