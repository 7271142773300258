"""What a study is to do: its keys, their checks, and the grid of cells that follows from them."""
