"""Serial fingerprint sensors of the ZFM family: R307, AS608 and R503."""
