protocol: paper
datasets: [breast_cancer]
label_frequencies: [0.5]
seeds: 1
precision: fp32
device: cpu
training: {hidden: [8, 8], epochs: 4, batch_size: 64, learning_rate: 3.0e-3}
scenarios: [cc]
plugins: [stateful.py]
methods: [nnpu_cc, elkan_noto_cc, lbe_cc, sar_em_cc, pu_trees_cc, linear_cc, pair_cc, upu_cc]
params: {pu_trees: {trees: 3}}
training_by_method: {upu: {network: narrow}}
save: [scores, models]
