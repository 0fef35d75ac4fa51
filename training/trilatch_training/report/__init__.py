"""`report.html`: a plain verdict, then the measurements behind it."""

from trilatch_training.report.bundle_report import Report

__all__ = ["Report"]
