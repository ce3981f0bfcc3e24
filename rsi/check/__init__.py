"""`rsi check`: every part tried once, before a round is paid for."""
