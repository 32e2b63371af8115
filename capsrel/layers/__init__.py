"""Layers, with the equation numbers of Heng and Li (2021)."""
