"""What a core can be asked, and what it answers: opcodes, statuses, and one schema for both."""
