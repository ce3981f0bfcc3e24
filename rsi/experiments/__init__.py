"""Pre-registered experiments: a claim, frozen before the runs that test it."""
