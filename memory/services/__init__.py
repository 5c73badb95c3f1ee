"""The use cases. They own transactions; views, tasks and commands only translate."""
