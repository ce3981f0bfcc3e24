"""The failure that is never a solver's score."""


class Fault(Exception):
    """The machine, or rsi itself, broke a run. It is worth another try."""
