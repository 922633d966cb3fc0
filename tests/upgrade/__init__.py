"""Databases of each released schema, which every later version must open whole."""
