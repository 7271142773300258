# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Which PU method should one use where labels are random? Every method, with the same trials. See docs/leaderboard.md.
name: leaderboard
version: 2
datasets: [california, credit, electricity, adult, bank, spambase, letter, waveform, mushroom, sms_spam, hate_speech,
           mnist]
sources: pinned
encoders: {image: pixels}
sample_size: 4000
label_frequencies: [0.1, 0.7]
wrong_forms: [0.7]
seeds: 5
methods: [nnpu_ss, nnpu_cc, upu_ss, upu_cc, abspu_ss, abspu_cc, imbalanced_nnpu_ss, imbalanced_nnpu_cc,
          elkan_noto_ss, elkan_noto_cc, vpu_ss, vpu_cc, distpu_ss, distpu_cc, cvir_ss, cvir_cc,
          nnpusb_ss, nnpusb_cc, count_loss_ss, count_loss_cc, glws_ss, glws_cc, pulda_ss, pulda_cc,
          tedn_ss, tedn_cc, robust_pu_ss, robust_pu_cc, p3mix_c_ss, p3mix_c_cc, p3mix_e_ss, p3mix_e_cc,
          holistic_pu_ss, holistic_pu_cc, lbe_ss, lbe_cc, pan_ss, pan_cc, sar_em_ss, sar_em_cc,
          pu_trees_ss, pu_trees_cc, bagging_ss, bagging_cc, boosted_trees, classifier_ss, classifier_cc, naive, oracle]
training: {hidden: [64, 64], epochs: 60, batch_size: 400, learning_rate: 3.0e-3}  # 480 steps
selection:
  trials: 3
  by: pu_accuracy
  shared: true
  ranges: {learning_rate: [5.0e-4, 2.0e-2]}
params:
  classifier: {learning_rate: auto, weight_decay: 0.005}  # as shipped: it validates by itself
  sar_em: {rounds: 100}  # with 500, it would take longer on wide data than all other methods together
reference: nnpu
precision: fp32
curves: []
record: results/reference/leaderboard
