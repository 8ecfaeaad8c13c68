"""Reads, plays and grades games of chess."""
