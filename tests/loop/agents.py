"""Scripted agents for the toy workspace."""

from tests.scripted_model import use

AIM = use("edit_file", path="solve.py", old="AIM = 0.0", new="AIM = 0.3")
READY = use("ready_guard", summary="Aim higher")


def odds(gain=0.3):
    others = [{"summary": "Restart", "chance": 0.2, "gain": 0.01}] * 2
    options = [*others, {"summary": "Mend it", "chance": 0.8, "gain": gain}]
    return use("file_odds", options=options, pick=3)


def playing(agent, lesson="Lesson: Update the totals after every move."):
    """A script from a generator, which is sent each request. After it, the model has no ideas."""
    moves = None

    def script(seen):
        nonlocal moves
        if "finished piece of work" in seen.prompt:
            return lesson
        try:
            if moves:
                return moves.send(seen)
            moves = agent(seen)
            return next(moves)
        except StopIteration:
            return "No idea."

    return script


def in_turn(*replies):
    def agent(seen):
        for reply in replies:  # noqa: UP028 (a list takes no `send`)
            yield reply

    return playing(agent)


def use_agent(toy, server, **settings):
    toy.configure(proposer=server.settings(**{"edit_retries": 0} | settings))
    return server
