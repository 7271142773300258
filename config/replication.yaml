# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# The replication of record: the paper's protocol on its nine text and tabular datasets, cheapest first.
name: replication
protocol: paper
datasets: [poem_sentiment, wine, sms_spam, hate_speech, 20news, credit, california, imdb, electricity]
record: results/reference/paper
figures:
  others: [poem_sentiment, wine, hate_speech, 20news, credit, california, imdb, electricity]
