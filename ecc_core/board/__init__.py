"""Development boards: building for them, flashing them, talking to them, and simulating one."""
