"""Logic that units are built from. Nothing here knows of the compiler."""
