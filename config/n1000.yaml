# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# The paper's text speaks of samples of 1000 rows; its code uses the whole training split. This is the text's reading.
name: n1000
protocol: paper
datasets: [poem_sentiment, wine, sms_spam, hate_speech, 20news, credit, california, imdb, electricity]
label_frequencies: [0.9]
sample_size: 1000
record: results/reference/n1000
figures:
  figure3: [sms_spam, wine]
  figure4: sms_spam
