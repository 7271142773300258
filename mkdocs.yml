site_name: pulab
theme:
  name: material
  font: false  # the site loads nothing from the network
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to the dark theme}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to the light theme}
  features: [navigation.sections, content.code.copy]
hooks: [docs/site/hooks.py]
exclude_docs: site/*.py
extra_css: [site/manual.css]
extra_javascript: [site/search-flags.js]
extra:
  generator: false
  polyfills: [site/iframe-worker.js]
plugins:
  - search: {pipeline: [trimmer]}  # the default drops common words, and so flags such as --by and --out
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {docstring_style: numpy, show_root_heading: true, show_root_full_path: false, show_source: false, show_bases: false, heading_level: 3, docstring_section_style: list, docstring_options: {warnings: false}}
markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
nav:
  - Start: README.md
  - installing.md
  - Tutorials:
      - tutorial-paper.md
      - tutorial-method.md
      - tutorial.md
  - Guides for your own data:
      - scenario.md
      - classifier.md
      - audits.md
      - monthly.md
      - screening.md
      - presence.md
      - hypothesis-testing.md
  - Guides for studies:
      - own-data.md
      - cluster.md
      - reports.md
      - submitting.md
  - Results:
      - replication.md
      - leaderboard.md
      - leaderboard-design.md
      - image-track.md
      - findings.md
      - published-methods.md
      - classifier-benchmark.md
      - performance.md
  - Reference:
      - glossary.md
      - commands.md
      - reference.md
      - config/README.md
      - data-files.md
      - results/README.md
      - datasets.md
      - methods.md
      - own-methods.md
      - protocol.md
      - workflow.md
      - classifier-details.md
      - power-formulas.md
      - CHANGELOG.md
      - citing.md
      - CONTRIBUTING.md
