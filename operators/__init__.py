"""Operators are thin: they check, call and report."""
