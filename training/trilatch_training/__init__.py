"""Trains, calibrates and measures a bundle on a workstation."""
