"""Removing whatever a confined program left behind."""

import os
import shutil
import subprocess


def remove(path: str) -> None:
    try:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        # Folders without permissions, or nested thousands deep, defeat rmtree.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", path], env={"PATH": os.defpath}, capture_output=True)
