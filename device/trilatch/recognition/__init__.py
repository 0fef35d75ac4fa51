"""The modular network: from samples to a decision, with no sensor, storage or clock."""
