# The cases of classifier.py. The workflow makes their features, and the runs of the paper's protocol.
datasets: [poem_sentiment, wine, sms_spam, hate_speech, 20news, credit, california, imdb, electricity]
label_frequencies: [0.3, 0.7]
seeds: 3
curves: []
record: results/reference/paper
