"""Runs tests and records what each one touches. It needs only the standard library of Python 3.9."""
