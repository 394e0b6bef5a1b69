"""Dealings with the machine: outside programs, output files, the cache, and progress bars."""
