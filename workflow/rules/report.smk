# Snakemake empties a folder that is an output. So tables are made under work/, and copied to where users keep theirs.


rule tables:
    """Reads the results that collect wrote, or a committed record."""
    input:
        results=results_of,
    output:
        written="{folder}/tables/table1.csv",
        tables=report(directory("{folder}/work/tables"), patterns=["{name}.csv"], category="Tables", subcategory="{folder}"),
        summary="{folder}/summary.txt",
    log:
        "{folder}/logs/tables.log",
    priority: urgency
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    message:
        "Tables of {wildcards.folder}"
    script:
        "../scripts/tables.py"


rule figures:
    """Reads the results that collect wrote, or a committed record."""
    input:
        results=results_of,
    output:
        png=[report("{folder}/figures/%s.png" % name, category="Figures", subcategory="{folder}") for name in FIGURES],
        pdf=expand("{{folder}}/figures/{name}.pdf", name=FIGURES),
    log:
        "{folder}/logs/figures.log",
    priority: urgency
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    message:
        "Figures of {wildcards.folder}"
    script:
        "../scripts/figures.py"


rule comparison:
    """Reads the results that collect wrote, or a committed record."""
    input:
        results=results_of,
    output:
        written="{folder}/comparison/agreement_accuracy.csv",
        tables=report(directory("{folder}/work/comparison"), patterns=["{name}.csv"], category="Comparison", subcategory="{folder}"),
        png=report("{folder}/figures/comparison.png", category="Comparison", subcategory="{folder}"),
        pdf="{folder}/figures/comparison.pdf",
    log:
        "{folder}/logs/comparison.log",
    priority: urgency
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    message:
        "Comparison with the paper for {wildcards.folder}"
    script:
        "../scripts/comparison.py"


rule leaderboard:
    """Reads the results that collect wrote, or a committed record."""
    input:
        results=results_of,
    output:
        written="{folder}/leaderboard/overview.csv",
        tables=report(directory("{folder}/work/leaderboard"), patterns=["{name}.csv"], category="Leaderboard", subcategory="{folder}"),
        png=report("{folder}/figures/overview.png", category="Leaderboard", subcategory="{folder}"),
        pdf="{folder}/figures/overview.pdf",
    log:
        "{folder}/logs/leaderboard.log",
    priority: urgency
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    message:
        "Leaderboard of {wildcards.folder}"
    script:
        "../scripts/leaderboard.py"


rule page:
    input:
        results=results_of,
        tables=rules.tables.output,
        figures=rules.figures.output.png,
        pdf=rules.figures.output.pdf,
        comparison=comparison_of,
        overview=overview_of,
    output:
        "{folder}/report.html",
    log:
        "{folder}/logs/page.log",
    priority: urgency
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        announcement=announcement,
    message:
        "Report of {wildcards.folder}"
    script:
        "../scripts/page.py"


rule record:
    """Add this study's results to the folder that the config key `record` names."""
    input:
        rules.collect.output,
    output:
        temp(touch(WORK / "recorded")),
    log:
        LOGS / "record.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        study=study_settings,
    script:
        "../scripts/record.py"


use rule record as record_partial with:
    input:
        rules.collect_finished.output,
    output:
        temp(touch(WORK / "recorded_partial")),
    log:
        LOGS / "record_partial.log",
