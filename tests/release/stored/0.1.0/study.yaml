# The built-in methods of release 0.1.0, but for VPU, which was corrected since.
name: release
datasets: [breast_cancer]
scenarios: [ss, cc]
label_frequencies: [0.5]
seeds: 1
methods: [nnpu_ss, nnpu_cc, upu_ss, upu_cc, abspu_ss, abspu_cc, imbalanced_nnpu_ss, imbalanced_nnpu_cc,
          elkan_noto_ss, elkan_noto_cc, distpu_ss, distpu_cc, cvir_ss, cvir_cc, naive, oracle]
training: {hidden: [8, 8], epochs: 4, batch_size: 64, learning_rate: 3.0e-3}
precision: fp32
device: cpu
