"""A processor that runs a batch of jobs in lockstep. ``compiler.batch`` has the terms."""
