"""Background work. A job is a row, and Celery carries only its id."""
