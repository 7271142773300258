# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Two of the paper's image datasets at a laptop's cost. The encoder is not the paper's, so every table marks them.
name: stand_in
datasets: [mnist, fashion_mnist]
label_frequencies: [0.1, 0.5, 0.9]
seeds: 3
encoders:
  image: {model: facebook/dinov2-small, size: 56, pooling: mean}
record: results/reference/paper
figures:
  others: [fashion_mnist]
