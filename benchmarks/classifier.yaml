# PUClassifier beside its parts, the paper's protocol and pulearn. See docs/classifier-benchmark.md.
name: classifier
protocol: paper
datasets: [poem_sentiment, wine, sms_spam, hate_speech, credit, california, electricity]
label_frequencies: [0.3, 0.7]
seeds: 3
plugins: [benchmarks/rivals.py]
methods: [nnpu_ss, nnpu_cc, classifier_ss, classifier_cc, linear_ss, linear_cc, trees_ss, trees_cc,
          pulearn_elkan_noto, pulearn_weighted, pulearn_bagging, pulearn_nnpu, supervised]
curves: []
