"""Flower, with each job shown as Redis knows it and with safe defaults."""
