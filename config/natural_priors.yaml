# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# How far off is each estimator of the prior, where natural.yaml has a complete truth? See docs/leaderboard.md.
name: natural_priors
version: 3
datasets: [fermi_pulsar, kepler, docred, nhanes_hypertension, coat, bc5cdr]
sample_size: 20000
wrong_forms: []
seeds: 5
training: {hidden: [64, 64], steps: 480, batch_size: 400, learning_rate: 3.0e-3}
sweep: {given_prior: [likelihood, bbe, elkan_noto, km2, tice, dedpul, pulsnar]}
metric: auc
precision: fp32
curves: []
record: results/reference/natural_priors
