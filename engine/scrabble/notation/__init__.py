"""Positions and games as text: CGP and GCG."""
