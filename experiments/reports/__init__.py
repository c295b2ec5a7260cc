"""Measures, tables and figures of finished runs."""
