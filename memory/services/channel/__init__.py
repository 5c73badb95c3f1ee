"""What arrives from a messaging channel: customers' messages, attendants, and messages left unanswered."""
