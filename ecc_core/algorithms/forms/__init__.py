"""Forms of curve: their group laws, and their formulas in projective coordinates."""
