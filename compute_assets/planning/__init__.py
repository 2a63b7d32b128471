"""Arithmetic on models, chips and offerings. It reads no store and prints nothing."""
