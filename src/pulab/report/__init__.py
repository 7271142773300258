"""Statistics, tables, figures and the page, all drawn from a study's results. Nothing here trains."""
