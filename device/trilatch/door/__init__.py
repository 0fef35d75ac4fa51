"""The lock and its alarms. Nothing here knows of a sensor, a model or the disk."""
