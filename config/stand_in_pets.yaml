# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Oxford Pets with the encoder of stand_in.yaml, at a size that suits photos. Every table marks it.
name: stand_in_pets
protocol: paper
datasets: [oxford_pets]
seeds: 3
encoders:
  image: {model: facebook/dinov2-small, size: 112, pooling: mean}
record: results/reference/paper
figures:
  others: [oxford_pets]
