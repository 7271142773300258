# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Do the methods for biased labels repair what these cost nnPU? Otherwise as the leaderboard. See docs/leaderboard.md.
name: biased
protocol: paper
datasets: [california, credit, electricity, adult, spambase, letter]
split: copies
sample_size: 4000
label_frequencies: 0.1
wrong_forms: []
seeds: 3
methods: [nnpu_ss, nnpu_cc, nnpusb_ss, nnpusb_cc, lbe_ss, lbe_cc, sar_em_ss, sar_em_cc]
training: {hidden: [64, 64], epochs: 20, batch_size: 400, learning_rate: 5.0e-3, compress_tails: true}
sweep: {labelling: [random, hard, posterior]}
selection:
  trials: 5
  by: pu_accuracy
  ranges: {learning_rate: [1.0e-3, 3.0e-2]}
reference: nnpu
precision: fp32
curves: []
record: results/reference/biased
