rule runtime:
    """Resolve `auto` once, so that all runs of a study share a device and a precision."""
    output:
        PLAN.runtime,
    log:
        PLAN.logs / "runtime.log",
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
    """Reads the labels that download_dataset wrote, and draws each seed's split and PU sample."""
    input:
        inputs_of("samples"),
    output:
        PLAN.patterns["samples"],
    log:
        log_of("sample"),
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
    """Reads the outputs of embed or tabulate, of sample and of runtime, and the run store and the record."""
    input:
        inputs_of("cell"),
    output:
        PLAN.patterns["cell"],
    log:
        log_of("train"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=demand("mem_mb", training_demand),
        runtime=demand("runtime", training_demand),
        **gpu_for("train"),
    params:
        settings=settings_of("cell"),
        store=str(STORE),
        engine=STUDY.engine,
        record=record_folder,
        accepted=[runtime._asdict() for runtime in STUDY.runtimes],
    message:
        "Runs of {wildcards.item}"
    script:
        "../scripts/train.py"


rule collect:
    """Reads the output of every train job, what the run store saved of their runs, and the record of `from_record`."""
    input:
        cells=PLAN.outputs("cell"),
        recorded=recorded_results,
    output:
        results=[PLAN.out / name for name in RESULT_FILES],
        sizes=PLAN.collected,
    log:
        PLAN.logs / "collect.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        study=study_settings,
        store=str(STORE),
    message:
        "Collecting the runs"
    script:
        "../scripts/collect.py"


use rule collect as collect_finished with:
    input:
        cells=finished_cells,
        recorded=recorded_results,
    output:
        results=[PLAN.partial / name for name in RESULT_FILES],
        sizes=PLAN.out / "work" / "collected_finished.json",
    log:
        PLAN.logs / "collect_finished.log",
