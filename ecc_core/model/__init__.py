"""Fields and curves in plain Python: the reference that the hardware is held against.

Nothing here imports Amaranth, and nothing here runs in constant time.
"""
