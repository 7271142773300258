name: conditions
datasets: [breast_cancer]
scenarios: [ss, cc]
label_frequencies: [0.5]
seeds: 1
methods: [nnpu_cc]
training: {hidden: [8], epochs: 4, batch_size: 64}
tuning: {learning_rate: [1.0e-5, 1.0e-2]}
sweep:
  - given_prior: [x0.8, estimated]
  - labelling: [easy, hard]
  - {sample_size: 200, loss: logistic, labeled_per_batch: 24, early_stopping: true}
precision: fp32
device: cpu
