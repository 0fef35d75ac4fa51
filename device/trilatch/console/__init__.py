"""The web console. `accounts`, `address` and `certificate` import without the console extra."""
