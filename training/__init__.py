"""Recipes for the weights that ship."""
