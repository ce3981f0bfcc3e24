"""Tasks, suites of them, and the built-in ones."""
