"""Runs one command, and prints what it and its children used, as JSON.

    python meter.py OUTPUT_FILE STOP_AT COMMAND...

A child inherits its parent's peak memory, so commands are started from this small process. With
STOP_AT, a regular expression, the command gets SIGTERM once its output matches.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path


def main():
    output, stop_at, *command = sys.argv[1:]
    start = time.perf_counter()
    with Path(output).open("wb") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file)
    if stop_at:
        while not re.search(stop_at, Path(output).read_text(), re.DOTALL):
            if os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                break
            time.sleep(0.02)
        else:
            process.terminate()
    _, status, used = os.wait4(process.pid, 0)
    figures = {
        "cpu_s": used.ru_utime + used.ru_stime,
        "wall_s": time.perf_counter() - start,
        "mb": used.ru_maxrss / 1024,
        "status": os.waitstatus_to_exitcode(status),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
