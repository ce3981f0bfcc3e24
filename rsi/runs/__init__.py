"""Runs untrusted programs, confined and metered."""
