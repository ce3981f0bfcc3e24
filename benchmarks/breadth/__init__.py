"""Time and memory of every command and library call, on small and large inputs."""
