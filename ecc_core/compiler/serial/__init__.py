"""The back end for a word-serial machine, which runs one instruction after another."""
