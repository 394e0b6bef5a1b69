"""The proofs that are particular to a word-serial core."""
