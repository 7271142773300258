# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Do other methods need the right scenario too? See docs/findings.md.
name: methods
protocol: paper
datasets: [20news, sms_spam, california, credit]
label_frequencies: [0.1, 0.5, 0.9]
methods: [nnpu_ss, nnpu_cc, upu_ss, upu_cc, abspu_ss, abspu_cc, imbalanced_nnpu_ss, imbalanced_nnpu_cc,
          elkan_noto_ss, elkan_noto_cc, vpu_ss, vpu_cc, distpu_ss, distpu_cc, cvir_ss, cvir_cc, naive, oracle]
seeds: 5
sample_size: 4000
training: {hidden: [100, 100, 100, 100], epochs: 30, batch_size: 256}
tuning: {learning_rate: [2.0e-4, 1.0e-3, 5.0e-3]}
curves: []
record: results/reference/methods
