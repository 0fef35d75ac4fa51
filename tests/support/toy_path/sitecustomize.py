"""On PYTHONPATH, this lets any Python process open a toy bundle."""

import tests.support.toy_catalog  # noqa: F401
