"""Ways of multiplying a point by a scalar. Each is one file."""
