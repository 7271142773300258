# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# The protocol of PU-Bench's first release, with an epoch chosen without true labels. See docs/published-methods.md.
name: pu_bench
protocol: paper
datasets: [spambase, mushroom, mnist]
catalog:
  spambase:
    training: &mlp {hidden: [512, 256, 128, 64], batch_norm: false, dropout: [0.3, 0.3, 0.2]}
  mushroom:
    training: *mlp
  mnist: {title: MNIST even, positive: [0, 2, 4, 6, 8], expect: null, training: {network: lenet}}
encoders: {image: pixels}
scenarios: [cc]
n_labeled: 10%
seeds: 3
methods: [nnpu_cc, nnpusb_cc, vpu_cc]
training: {epochs: 40, batch_size: 256, learning_rate: 3.0e-4, weight_decay: 1.0e-4, early_stopping: true}
precision: fp32
curves: []
record: results/reference/pu_bench
