"""What a door keeps: its people, their templates, its log and its bundles, in one folder."""
