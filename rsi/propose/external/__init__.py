"""Proposers that are programs of their own, such as coding agents."""
