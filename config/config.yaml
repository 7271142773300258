# The quick study, run when no config file is given. It needs no network.
name: quick
datasets: [wine, digits, breast_cancer]
seeds: 3
