rule runtime:
    """Resolve `auto` once, so that all runs of a study share a device and a precision."""
    output:
        PLAN.runtime,
    log:
        LOGS / "runtime.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=demand("mem_mb", start_demand),
        runtime=demand("runtime", start_demand),
        **gpu_for("runtime"),
    params:
        device=STUDY.device,
        precision=STUDY.precision,
    message:
        "Choosing the device and the precision"
    script:
        "../scripts/runtime.py"


rule sample:
    """Draws each seed's split and PU sample."""
    input:
        dataset=input_of("samples", "dataset"),
    output:
        WORK / "samples/{item}.{digest}.npz",
    log:
        LOGS / "sample/{item}.{digest}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        settings=settings_of("samples"),
    message:
        "Sampling {wildcards.item}"
    script:
        "../scripts/sample.py"


rule train:
    """Trains the runs of some cells that neither the record nor the store, results/_runs/, holds."""
    input:
        features=input_of("runs", "features"),
        samples=input_of("runs", "samples"),
        runtime=PLAN.runtime,
    output:
        WORK / "runs/{item}.{digest}.json",
    log:
        LOGS / "train/{item}.{digest}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=demand("mem_mb", training_demand),
        runtime=demand("runtime", training_demand),
        **gpu_for("train"),
    params:
        settings=settings_of("runs"),
        engine=STUDY.engine,
        record=record_folder,
        accepted=[runtime._asdict() for runtime in STUDY.runtimes],
    message:
        "Runs of {wildcards.item}"
    script:
        "../scripts/train.py"


rule collect:
    """Gathers the runs, what the store saved of them, and the record of `from_record`."""
    input:
        runs=PLAN.outputs("runs"),
        recorded=recorded_results,
    output:
        results=[PLAN.out / name for name in RESULT_FILES],
        sizes=PLAN.collected,
    log:
        LOGS / "collect.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        study=study_settings,
    message:
        "Collecting the runs"
    script:
        "../scripts/collect.py"


use rule collect as collect_finished with:
    input:
        runs=finished_runs,
        recorded=recorded_results,
    output:
        results=[PLAN.partial / name for name in RESULT_FILES],
        sizes=WORK / "collected_finished.json",
    log:
        LOGS / "collect_finished.log",
