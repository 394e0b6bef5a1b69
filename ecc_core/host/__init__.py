"""What a program sees of a core, simulated or on a board."""
