"""What a workspace keeps: the ledger, the git lineage and generations.json."""
