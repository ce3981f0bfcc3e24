"""`rsi init`: a new workspace, from a template or from what the user already has."""
