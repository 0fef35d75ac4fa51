"""Stand-ins for every part of a terminal. They sit below the drivers, so the real drivers run against them."""
