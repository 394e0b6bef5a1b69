"""What each kind of field offers beyond sums and products: inverses, roots and tests."""
