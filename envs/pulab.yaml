# What the jobs need, at the versions of constraints.txt. pulab.post-deploy.sh adds pulab itself.
name: pulab
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:  # Snakemake is not on conda-forge, and the wheels give the same numbers as a pip install
      - aiohttp==3.14.5
      - datasets==5.2.0
      - diskcache==5.6.4
      - evalica==0.4.2
      - filelock==4.7.0
      - huggingface-hub==2.8.0
      - jinja2==3.1.6
      - lightgbm==4.7.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - pillow==13.0.0
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.11.0
      - pyyaml==6.0.5
      - rdata==1.1.0
      - scikit-learn==1.9.1
      - scikit-posthocs==0.19.0
      - scipy==1.17.1
      - seaborn==0.13.2
      - sentence-transformers==6.3.0
      - snakemake==9.27.2
      - tabulate==0.10.0
      - tenacity==9.2.1
      - threadpoolctl==3.8.0
      - torch==2.13.0
      - tqdm==4.70.2
      - transformers==5.27.1
