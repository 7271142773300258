# From the top of the checkout: conda env create -f envs/pulab.yaml
name: pulab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:  # Snakemake is not on conda-forge
      - --constraint=constraints.txt
      - --editable=..
