"""Recording faults, deciding about them and announcing them."""
