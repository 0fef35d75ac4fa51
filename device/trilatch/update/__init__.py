"""Takes signed bundles from a fleet's repository, while the door keeps working."""
