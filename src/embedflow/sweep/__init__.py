"""Sweeps: runs that differ in some settings, and their comparison."""
