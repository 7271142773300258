# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Digits 1 against 7, as in Garg et al. (2021). See docs/published-methods.md.
name: garg
protocol: paper
datasets: [mnist]
catalog:
  mnist: {title: MNIST 1 v 7, positive: [1], drop: [0, 2, 3, 4, 5, 6, 8, 9], expect: null}
encoders: {image: pixels}
plugins: [benchmarks/garg_network.py]
scenarios: [cc]
n_labeled: 3000
n_unlabeled: 3000
train_prior: 0.5
test_prior: 0.5
seeds: 1
methods: [upu_cc, nnpu_cc, cvir_cc, tedn_cc]
training: {network: garg, epochs: 50, batch_size: 400, learning_rate: 1.0e-4, weight_decay: 5.0e-4}
training_by_method:
  cvir: {optimizer: sgd, learning_rate: 0.05}
  tedn: {optimizer: sgd, learning_rate: 0.05, epochs: 150}
params:
  tedn: {warm_up: 0.666}  # 100 epochs
curves: []
record: results/reference/garg
