rule hypothesis_testing:
    """Recompute the tables and figures of the paper on G-tests for PU data. Needs no data and trains nothing."""
    output:
        tables=directory(RESULTS / "_hypothesis_testing" / "tables"),
        figures=directory(RESULTS / "_hypothesis_testing" / "figures"),
    log:
        RESULTS / "_hypothesis_testing" / "hypothesis_testing.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    script:
        "../scripts/hypothesis_testing.py"
