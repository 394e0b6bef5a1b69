"""What a request can ask for, written once for every field, form and method."""
