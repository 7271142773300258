# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Which PU method ranks best on labels that nobody simulated? See docs/leaderboard.md.
name: natural
version: 2
datasets: [kepler, nhanes_hypertension, coat, bc5cdr, awt06, awt08, awt15, awt18, nsw09, nsw14, nsw15, nsw52,
           swi06, swi10, swi13, swi28]
catalog:  # These priors are the truth's, rounded: a best case, as with random labels. The species get an estimate.
  kepler: {prior: 0.7, training: {epochs: 96}}  # it has few rows, and so gets 480 steps too
  nhanes_hypertension: {prior: 0.4}
  coat: {prior: 0.185}
  bc5cdr: {prior: 0.12}
sample_size: 8000
wrong_forms: []
seeds: 3
methods: [nnpu_ss, nnpu_cc, upu_ss, upu_cc, abspu_ss, abspu_cc, imbalanced_nnpu_ss, imbalanced_nnpu_cc,
          elkan_noto_ss, elkan_noto_cc, vpu_ss, vpu_cc, distpu_ss, distpu_cc, cvir_ss, cvir_cc,
          nnpusb_ss, nnpusb_cc, count_loss_ss, count_loss_cc, glws_ss, glws_cc, pulda_ss, pulda_cc,
          tedn_ss, tedn_cc, robust_pu_ss, robust_pu_cc, p3mix_c_ss, p3mix_c_cc, p3mix_e_ss, p3mix_e_cc,
          holistic_pu_ss, holistic_pu_cc, lbe_ss, lbe_cc, pan_ss, pan_cc, sar_em_ss, sar_em_cc,
          pu_trees_ss, pu_trees_cc, bagging_ss, bagging_cc, boosted_trees, classifier_ss, classifier_cc, naive, oracle]
training: {hidden: [64, 64], batch_size: 400, learning_rate: 3.0e-3}  # the catalog's 30 epochs are 480 steps
selection:
  trials: 3
  by: pu_auc  # it needs no prior, and the track ranks by order
  ranges: {learning_rate: [5.0e-4, 2.0e-2]}
params:
  classifier: {learning_rate: auto, weight_decay: 0.005}  # as shipped: it validates by itself
  sar_em: {rounds: 100}  # with 500, it would take longer on wide data than all other methods together
metric: auc
reference: boosted_trees
compare_with: [leaderboard, natural_priors]
precision: fp32
curves: []
record: results/reference/natural
