"""From scores to a decision: calibration, the integrator and its thresholds."""
