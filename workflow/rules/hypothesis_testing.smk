rule hypothesis_testing:
    """Recompute the tables and figures of the paper on G-tests for PU data. Needs no data and trains nothing."""
    output:
        table=RESULTS / "_hypothesis_testing" / "tables" / "table2.csv",
        figure=RESULTS / "_hypothesis_testing" / "figures" / "figure1.png",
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
