"""Python loads this into each tool as it starts: any address but loopback is refused."""

import sys


def host_of(event, arguments):
    """Whom this audit event would reach, if it is one of the network's."""
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        return arguments[0]
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        return arguments[1][0]
    return None


def refuse_outside(event, arguments):
    if (host := host_of(event, arguments)) not in (None, "127.0.0.1", b"127.0.0.1"):
        raise PermissionError(f"the benchmark allows only 127.0.0.1, not {host}")


if __name__ == "sitecustomize":
    sys.addaudithook(refuse_outside)
