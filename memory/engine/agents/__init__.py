"""The agent itself: its versions, what a turn used, and running a turn again."""
