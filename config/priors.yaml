# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Which estimator of the prior errs least, on the leaderboard's samples? See docs/leaderboard.md.
name: priors
protocol: paper
datasets: [california, credit, electricity, adult, bank, spambase, letter, waveform, sms_spam, hate_speech,
           snacks, chest_xray]
encoders:
  image: {model: microsoft/resnet-18, size: 128, pooling: mean}
split: copies
sample_size: 4000
label_frequencies: [0.1, 0.7]
wrong_forms: []
seeds: 3
training: {hidden: [64, 64], epochs: 20, batch_size: 400, learning_rate: 5.0e-3, compress_tails: true}
sweep: {given_prior: [true, likelihood, bbe, elkan_noto, km2, tice, dedpul]}
precision: fp32
curves: []
record: results/reference/priors
