"""Decides which rows make up each batch, and builds the batches ahead of time."""
