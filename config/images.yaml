# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# The image half of the replication, with the paper's encoder. Its target `record` puts each in its stand-in's place.
name: images
protocol: paper
datasets: [beans, dog_food, chest_xray, snacks, oxford_pets, eurosat, cifar10, mnist, fashion_mnist]
record: results/reference/paper
figures:
  others: [beans, dog_food, chest_xray, oxford_pets, eurosat, cifar10, fashion_mnist]
