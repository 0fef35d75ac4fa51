"""The console's pages. Each change goes through the function that the matching command calls."""
