"""A model that works with tools: the plain loop, and the proposer that is built on it."""
