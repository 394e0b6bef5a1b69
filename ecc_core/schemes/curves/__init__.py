"""Loading a curve at run time, and reading it back."""
