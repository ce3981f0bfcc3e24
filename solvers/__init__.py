"""The starting solver of each template."""
