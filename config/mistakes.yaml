# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Which costs nnPU most: the wrong scenario, a wrong prior, or labels that depend on the features? See docs/findings.md.
name: mistakes
protocol: paper
datasets: [20news, sms_spam, california, credit]
label_frequencies: [0.1, 0.5, 0.9]
seeds: 5
sample_size: 4000
training: {hidden: [100, 100, 100, 100], epochs: 30, batch_size: 256, learning_rate: 1.0e-3}
sweep:
  - given_prior: [true, x0.5, x0.8, x1.2, x1.5, estimated]
  - labelling: [easy, hard]
curves: []
record: results/reference/mistakes
