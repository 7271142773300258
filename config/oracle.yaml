# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Are the small networks of docs/findings.md large enough? The oracle in them, and in a full-width one trained longer.
name: oracle
protocol: paper
datasets: [20news, sms_spam, california, credit]
label_frequencies: [0.5]
methods: [oracle]
seeds: 5
sample_size: 4000
training: {batch_size: 256}
tuning: {learning_rate: [2.0e-4, 1.0e-3, 5.0e-3]}
sweep:
  - {width: 100, epochs: 30}
  - {width: 300, epochs: 100}
curves: []
record: results/reference/oracle
