# Snakemake applies this profile by itself. A job that was killed simply runs again.
rerun-incomplete: true
# Progress by runs. --logger-pulab-details shows Snakemake's own output instead.
logger: [pulab]
