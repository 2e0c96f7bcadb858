"""Describes Python sources in the form of coverage.Outline, without running them."""
