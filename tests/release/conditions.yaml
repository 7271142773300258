protocol: paper
datasets: [breast_cancer]
label_frequencies: [0.5]
seeds: 1
precision: fp32
device: cpu
training: {hidden: [8, 8], epochs: 4, batch_size: 64, learning_rate: 3.0e-3}
methods: [nnpu_cc]
sweep:
  - given_prior: [x0.8, bbe]
  - labelling: [easy, attributes]
  - {sample_size: 200, loss: logistic, labeled_per_batch: 24, early_stopping: true, patience: 1}
  - {n_labeled: 50, train_prior: 0.4, split: copies}
