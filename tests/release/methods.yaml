protocol: paper
datasets: [breast_cancer]
label_frequencies: [0.5]
seeds: 1
precision: fp32
device: cpu
training: {hidden: [8, 8], epochs: 4, batch_size: 64, learning_rate: 3.0e-3}
scenarios: [ss]
plugins: [everything.py]
methods: [nnpu_ss, nnpu_cc, upu_ss, abspu_ss, imbalanced_nnpu_ss, elkan_noto_ss, vpu_ss, distpu_ss, cvir_ss, naive, oracle,
          pulda_ss, count_loss_ss, glws_ss, tedn_ss, robust_pu_ss, holistic_pu_ss, p3mix_c_ss, p3mix_e_ss, pan_ss, lbe_ss,
          nnpusb_ss, sar_em_ss, pu_trees_ss, bagging_ss, linear_ss, everything_ss, replaced_ss, replaced_upu_ss, renamed_ss]
