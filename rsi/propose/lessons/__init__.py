"""Short notes that carry experience from one piece of work to the next."""
