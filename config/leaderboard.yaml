# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Which PU method should one use? Every method, with the same number of trials. See docs/leaderboard.md.
name: leaderboard
protocol: paper
datasets: [california, credit, electricity, adult, bank, spambase, letter, waveform, sms_spam, hate_speech,
           snacks, chest_xray]
encoders:
  image: {model: microsoft/resnet-18, size: 128, pooling: mean}
split: copies
sample_size: 4000
label_frequencies: [0.1, 0.7]
wrong_forms: [0.7]
seeds: 3
methods: [nnpu_ss, nnpu_cc, upu_ss, upu_cc, abspu_ss, abspu_cc, imbalanced_nnpu_ss, imbalanced_nnpu_cc,
          elkan_noto_ss, elkan_noto_cc, vpu_ss, vpu_cc, distpu_ss, distpu_cc, cvir_ss, cvir_cc,
          nnpusb_ss, nnpusb_cc, count_loss_ss, count_loss_cc, glws_ss, glws_cc, pulda_ss, pulda_cc,
          tedn_ss, tedn_cc, robust_pu_ss, robust_pu_cc, p3mix_c_ss, p3mix_c_cc, p3mix_e_ss, p3mix_e_cc,
          holistic_pu_ss, holistic_pu_cc, lbe_ss, lbe_cc, pan_ss, pan_cc, sar_em_ss, sar_em_cc,
          pu_trees_ss, pu_trees_cc, bagging_ss, bagging_cc, classifier_ss, classifier_cc, naive, oracle]
training: {hidden: [64, 64], epochs: 20, batch_size: 400, learning_rate: 5.0e-3, compress_tails: true}
selection:
  trials: 5
  by: pu_accuracy
  shared: true
  ranges: {learning_rate: [1.0e-3, 3.0e-2]}  # a run has only 160 steps, too few for the lower rates
params:
  classifier: {learning_rate: auto, weight_decay: 0.005}  # as shipped: one fit is up to 15 cross-validated models
  sar_em: {rounds: 100}  # with 500, it would take longer on embeddings than all other methods together
reference: nnpu
precision: fp32
curves: []
record: results/reference/leaderboard
