"""Asks a model or a program for one change to the solver."""
