# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Do the methods for biased labels repair what these cost nnPU? See docs/leaderboard.md.
name: biased
version: 2
datasets: [california, credit, electricity, adult, spambase, letter]
sources: pinned
sample_size: 4000
label_frequencies: 0.1
wrong_forms: []
seeds: 3
methods: [nnpu_ss, nnpu_cc, nnpusb_ss, nnpusb_cc, lbe_ss, lbe_cc, sar_em_ss, sar_em_cc, boosted_trees]
training: {hidden: [64, 64], epochs: 60, batch_size: 400, learning_rate: 3.0e-3}
sweep: {labelling: [random, hard, posterior]}
selection:
  trials: 3
  by: pu_accuracy
  ranges: {learning_rate: [5.0e-4, 2.0e-2]}
params:
  sar_em: {rounds: 100}
reference: nnpu
precision: fp32
curves: []
record: results/reference/biased
