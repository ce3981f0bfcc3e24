"""What the operator does to a workspace between rounds."""
