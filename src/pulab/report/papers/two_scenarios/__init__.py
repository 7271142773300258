"""Mielniczuk & Wawrzeńczyk: their published means beside ours, and their Figure 1."""
