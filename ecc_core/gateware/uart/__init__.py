"""A core behind a UART: the line, its frames, and the messages that they carry."""
