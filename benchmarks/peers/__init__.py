"""`rsi run` beside OpenEvolve and GEPA. docs/peers.md has the method and the figures."""
