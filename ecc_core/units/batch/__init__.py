"""The units that keep something for each lane of a batch."""
