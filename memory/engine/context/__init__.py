"""The context that a load hands to the agent. docs/context.md describes its blocks and the order of cuts."""
