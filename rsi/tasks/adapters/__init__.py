"""Tasks made from what users already have: a printed metric, a data set, an evaluator."""
