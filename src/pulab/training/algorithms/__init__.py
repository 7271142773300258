"""Neural methods with state: a teacher, a second network or head, or something for each row."""
