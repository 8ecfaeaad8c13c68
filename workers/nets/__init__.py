"""Nets that judge moves: where a model is, and the three ways to run one."""
