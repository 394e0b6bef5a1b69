"""The named designs, and the way from a curve and a design to a program."""
