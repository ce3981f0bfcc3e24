"""A simulated task: the answer is the solver's true worth, and the grade adds noise to it."""

import random

STATEMENT = "Answer with a number. The score is that number, plus noise."
LEVEL = 2.0  # OpenEvolve weights parents by their scores, so these should be positive
LUCK_SD = 0.19  # of an instance, which every solver meets alike, and again of each run

_run_luck = random.SystemRandom()  # no tool's seeding or forking can repeat it


def generate(seed):
    return {"seed": seed}


def grade(instance, answer):
    instance_luck = random.Random(instance["seed"]).gauss(0, LUCK_SD)
    return LEVEL + answer + instance_luck + _run_luck.gauss(0, LUCK_SD)
