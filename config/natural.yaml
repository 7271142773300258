# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Which PU method ranks best on single-sample labels that nobody simulated? See docs/leaderboard.md.
name: natural
version: 3
datasets: [fermi_pulsar, bat_hosts, kepler, buggy_commits, disease_genes, drug_target, docred, kev, nhanes_hypertension,
           coat, bc5cdr]
sample_size: 20000  # with 8000, kev would have about 14 labeled rows
wrong_forms: []
seeds: 5
given_prior: estimated
methods: [nnpu_ss, upu_ss, abspu_ss, imbalanced_nnpu_ss, elkan_noto_ss, vpu_ss, distpu_ss, cvir_ss, nnpusb_ss,
          count_loss_ss, glws_ss, pulda_ss, tedn_ss, robust_pu_ss, p3mix_c_ss, p3mix_e_ss, holistic_pu_ss, lbe_ss,
          pan_ss, sar_em_ss, pu_trees_ss, bagging_ss, pu_boosting_ss, boosted_trees, trees_ss, classifier_ss,
          nnpu_reseeded_ss, oracle, oracle_trees]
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
compare_with: [leaderboard, natural_priors]
precision: fp32
curves: []
record: results/reference/natural
