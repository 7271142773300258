# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# Four of the paper's image datasets, with the last map of another small ImageNet network. Every table marks them.
name: stand_in_photos
protocol: paper
datasets: [beans, dog_food, snacks, chest_xray]
seeds: 5
encoders:
  image: {model: microsoft/resnet-18, size: 128}
record: results/reference/paper
figures:
  others: [beans, dog_food, chest_xray]
