"""Rounds on a schedule, unattended: systemd, notifications and metrics."""
