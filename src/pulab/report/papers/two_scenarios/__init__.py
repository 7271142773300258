"""Mielniczuk & Wawrzeńczyk: their published means beside ours."""
