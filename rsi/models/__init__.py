"""Language models: one chat client, prices, and the embedded model."""
