"""Other systems' memories. Only jobs call them, so an outage never reaches a load or a save."""
