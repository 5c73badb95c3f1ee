"""Pure functions over frozen records: no Django, no clock, no I/O."""
