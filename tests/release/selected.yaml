protocol: paper
datasets: [breast_cancer]
label_frequencies: [0.5]
seeds: 1
precision: fp32
device: cpu
training: {hidden: [8, 8], epochs: 4, batch_size: 64, learning_rate: 3.0e-3}
scenarios: [cc]
methods: [nnpu_cc, nnpu_ss, vpu_cc, lbe_cc, sar_em_cc]
selection: {trials: 2, shared: true}
