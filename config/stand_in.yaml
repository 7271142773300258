# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# The paper's four datasets of small images, at a laptop's cost. The encoder is not the paper's, so every table marks them.
name: stand_in
protocol: paper
datasets: [eurosat, cifar10, mnist, fashion_mnist]
seeds: 3
encoders:
  image: {model: facebook/dinov2-small, size: 56, pooling: mean}
record: results/reference/paper
figures:
  others: [eurosat, cifar10, fashion_mnist]
