"""Ports with one slip each, and right ones, for Check to judge."""
