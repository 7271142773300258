# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# The paper's whole study: 18 datasets × 2 scenarios × 5 values of c × 2 methods × 10 seeds = 3600 runs.
name: paper
protocol: paper
datasets: [beans, cifar10, chest_xray, dog_food, eurosat, fashion_mnist, mnist, oxford_pets, snacks,
           california, credit, electricity, wine, 20news, hate_speech, imdb, poem_sentiment, sms_spam]
scenarios: [ss, cc]
label_frequencies: [0.1, 0.3, 0.5, 0.7, 0.9]
methods: [nnpu_ss, nnpu_cc]
seeds: 10
