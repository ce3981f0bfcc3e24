"""Failures that are ours or the user's. A solver's failure is a score, never one of these."""


class RsiError(Exception):
    """Work could not be done. The message is one line that names the cause and the fix."""

    exit_status = 1


class UsageError(RsiError):
    """The command, the settings or an input file is wrong."""

    exit_status = 2


class TaskError(RsiError):
    """A task's generator or grader is broken."""


class OutOfMoney(RsiError):
    """The next call could pass a spend cap."""


class Stopped(Exception):
    """The operator asked for a stop. Whatever was stored is there to resume from."""
