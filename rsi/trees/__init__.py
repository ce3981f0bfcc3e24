"""A solver's files, held in memory."""
