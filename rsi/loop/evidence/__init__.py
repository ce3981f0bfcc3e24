"""What practice runs can tell a proposer: the diagnosis, and the lab behind its tools."""
