"""Graded homework: an nbgrader course, with numbers drawn from a secret seed."""
