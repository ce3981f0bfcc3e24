"""One round, from the incumbent's reading to a keep or a rollback."""
