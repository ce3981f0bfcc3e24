"""Pure statistics: numbers in, the next runs to make or a frozen verdict out."""
