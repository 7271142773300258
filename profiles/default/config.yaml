# Snakemake applies this profile by itself. A job that was killed simply runs again.
rerun-incomplete: true
