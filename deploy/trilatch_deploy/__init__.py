"""Signs and publishes bundles for a fleet of doors."""
