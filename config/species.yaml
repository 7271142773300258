# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Which PU method ranks best on records of species, with either background? See docs/leaderboard.md.
name: species
version: 3
datasets: [awt06, awt08, awt15, awt18, nsw09, nsw14, nsw15, nsw52, swi06, swi10, swi13, swi28, awt06_tg, awt08_tg,
           awt15_tg, awt18_tg, nsw09_tg, nsw14_tg, nsw15_tg, nsw52_tg, swi06_tg, swi10_tg, swi13_tg, swi28_tg]
sample_size: 4000
wrong_forms: []
seeds: 2
given_prior: estimated
methods: [nnpu_cc, upu_cc, abspu_cc, imbalanced_nnpu_cc, elkan_noto_cc, vpu_cc, distpu_cc, cvir_cc, nnpusb_cc,
          count_loss_cc, glws_cc, pulda_cc, tedn_cc, robust_pu_cc, p3mix_c_cc, p3mix_e_cc, holistic_pu_cc, lbe_cc,
          pan_cc, sar_em_cc, pu_trees_cc, bagging_cc, pu_boosting_cc, boosted_trees, trees_cc, classifier_cc,
          nnpu_reseeded_cc]
systems: [classifier, trees]
training: {hidden: [64, 64], steps: 480, batch_size: 400, learning_rate: 3.0e-3}
selection:
  trials: 8
  by: pu_auc  # it needs no prior, so it can choose one
  ranges: {learning_rate: [5.0e-4, 2.0e-2], positive_share: [0.01, 0.8]}
params:
  classifier: {learning_rate: auto, weight_decay: 0.005}  # as shipped: it validates by itself
  sar_em: {rounds: 100}  # with 500, it would take longer on wide data than all other methods together
metric: auc
reference: nnpu
compare_with: [leaderboard]
precision: fp32
curves: []
record: results/reference/species
