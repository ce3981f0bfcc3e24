"""A confined solver's one way to a language model."""
