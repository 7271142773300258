# CPU nodes of a SLURM cluster. The rules derive memory and time from the data, and raise both on each retry.
executor: slurm
jobs: 100
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
# Where your cluster needs them:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
