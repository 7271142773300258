# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Which estimator of the prior errs least, under random labels? See docs/leaderboard.md.
name: priors
version: 2
datasets: [california, credit, electricity, adult, bank, spambase, letter, waveform, mushroom, sms_spam, hate_speech,
           mnist]
sources: pinned
encoders: {image: pixels}
sample_size: 4000
label_frequencies: [0.1, 0.7]
wrong_forms: []
seeds: 3
training: {hidden: [64, 64], epochs: 20, batch_size: 400, learning_rate: 3.0e-3}  # no epoch is chosen, so it is short
sweep: {given_prior: [true, likelihood, bbe, elkan_noto, km2, tice, dedpul, pulsnar]}
precision: fp32
curves: []
record: results/reference/priors
