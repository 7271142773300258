"""All that knows Snakemake: the plan of a study's jobs, what they ask for, and what the user sees of them."""
