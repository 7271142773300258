rule download:
    """Fetch every dataset and encoder, and check the datasets against Table 1. Trains nothing."""
    input:
        PLAN.outputs("dataset"),
        PLAN.outputs("model"),


rule download_dataset:
    """Reads the catalog entry's source into the cache."""
    output:
        PLAN.patterns["dataset"],
    log:
        log_of("download_dataset"),
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        settings=settings_of("dataset"),
    message:
        "Reading and checking {wildcards.item}"
    script:
        "../scripts/download_dataset.py"


rule download_model:
    """Fetches the encoder that the config names."""
    output:
        PLAN.patterns["model"],
    log:
        log_of("download_model"),
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        settings=settings_of("model"),
    message:
        "Fetching the {wildcards.item} encoder"
    script:
        "../scripts/download_model.py"


rule embed:
    """Reads the outputs of download_dataset and, for texts and images, of download_model and runtime."""
    input:
        inputs_of("features"),
    output:
        PLAN.patterns["features"],
    log:
        log_of("features"),
    wildcard_constraints:
        item=datasets_of("text", "image"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=demand("mem_mb", features_demand),
        runtime=demand("runtime", features_demand),
        **gpu_for("embed"),
    params:
        settings=settings_of("features"),
    message:
        "Features of {wildcards.item}"
    script:
        "../scripts/features.py"


use rule embed as tabulate with:
    wildcard_constraints:
        item=datasets_of("tabular"),
    threads: 1
    resources:
        mem_mb=demand("mem_mb", features_demand),
        runtime=demand("runtime", features_demand),
