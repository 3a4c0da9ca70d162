"""The replication: parameters, shared results, the ledger of claims, and building the book."""
