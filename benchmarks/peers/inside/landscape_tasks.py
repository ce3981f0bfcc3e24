"""The simulated task, as rsi takes it."""

from landscape import STATEMENT, generate, grade

from rsi import Task

TASKS = [Task("landscape", STATEMENT, generate, grade, failure_score=-100)]
