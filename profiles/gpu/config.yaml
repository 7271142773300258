# GPU nodes of a SLURM cluster: one GPU and one task for each job that computes.
executor: slurm
jobs: 20
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
config: [device=cuda]
set-resources:
  # For a GPU job the plugin turns `tasks` into --ntasks-per-gpu, and leaves out --ntasks.
  runtime: &one_gpu {gpu: 1, tasks: 1}
  embed: *one_gpu
  train: *one_gpu
# Where your cluster needs them:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_gpu_partition
