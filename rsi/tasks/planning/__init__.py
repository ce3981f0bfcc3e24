"""Finite planning problems, in pairs that need a familiar or a withheld combination of rules."""
