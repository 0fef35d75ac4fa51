"""The building's other systems. Each is an extra, and runs in a thread that the door never waits for."""
