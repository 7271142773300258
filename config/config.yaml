# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# The quick study, run when no config file is given. It needs no network.
name: quick
protocol: paper
datasets: [wine, breast_cancer]
label_frequencies: [0.1, 0.9]
seeds: 2
