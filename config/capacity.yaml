# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# How does nnPU's loss from the wrong scenario depend on the model and its training? See docs/findings.md.
name: capacity
protocol: paper
datasets: [20news, sms_spam, california, credit]
label_frequencies: [0.9]
seeds: 5
sample_size: 4000
# Patience as long as the longest training: early stopping is then a choice among all epochs.
training: {hidden: [100, 100, 100, 100], epochs: 30, batch_size: 256, learning_rate: 1.0e-3, patience: 120}
sweep:
  - width: [10, 30, 100, 300]
  - depth: [1, 2, 4, 8]
  - {early_stopping: [false, true], epochs: [3, 10, 30, 120]}
curves: []
record: results/reference/capacity
