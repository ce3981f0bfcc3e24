"""The built-in tasks, a module each."""
