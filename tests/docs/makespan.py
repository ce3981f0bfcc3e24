"""The problem of docs/tasks.md, which the other pages build on."""

from tests.docs.pages import PAGES
from tests.docs.reader import write
from tests.toy import change, rsi

FILES = {name: PAGES["tasks.md"].files[name] for name in ("tasks.py", "solve.py")}

IN_TURN = "    return [job % machines for job in range(len(jobs))]"
LEAST_BUSY = """\
    busy, answer = [0] * machines, [0] * len(jobs)
    for job in sorted(range(len(jobs)), key=lambda job: -jobs[job]):
        answer[job] = busy.index(min(busy))
        busy[answer[job]] += jobs[job]
    return answer"""
PROPOSAL = change(IN_TURN, LEAST_BUSY, "Give each job to the least busy machine")


def init(folder):
    for name, text in FILES.items():
        write(name, text)
    rsi("init", folder, "--solver", "solve.py", "--tasks", "tasks.py")
