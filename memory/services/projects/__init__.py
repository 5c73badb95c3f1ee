"""Projects, their settings, the models that they use and their audit log."""
