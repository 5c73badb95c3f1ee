"""Pure readers and writers of import and export files."""
