"""What a table's cells mean: classes, numbers, dates, categories, texts and images."""
