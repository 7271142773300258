# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# How far off is each estimator of the prior, on the samples of the natural track? See docs/leaderboard.md.
name: natural_priors
version: 2
datasets: [kepler, nhanes_hypertension, coat, bc5cdr, awt06, awt08, awt15, awt18, nsw09, nsw14, nsw15, nsw52,
           swi06, swi10, swi13, swi28]
catalog:
  kepler: {training: {epochs: 96}}
sample_size: 8000
wrong_forms: []
seeds: 3
training: {hidden: [64, 64], batch_size: 400, learning_rate: 3.0e-3}
sweep: {given_prior: [likelihood, bbe, elkan_noto, km2, tice, dedpul, pulsnar]}
precision: fp32
curves: []
record: results/reference/natural_priors
