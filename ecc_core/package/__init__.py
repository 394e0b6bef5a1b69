"""One core as a folder that documents and tests itself, for those who have no Python."""
