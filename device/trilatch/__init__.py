"""A door terminal that knows people by face, fingerprint and voice."""
