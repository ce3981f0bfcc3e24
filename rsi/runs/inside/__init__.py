"""What runs under the solver's own Python: the standard library only, from 3.9 on."""
