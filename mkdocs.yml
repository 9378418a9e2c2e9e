# The manual as a site: `pip install -e ".[docs]"`, then `mkdocs serve` or `mkdocs build --strict`.
site_name: metaround
site_description: Certified lotteries over combinatorial solutions, and online learners
use_directory_urls: false  # So that the built pages also open from a folder.
exclude_docs: /site/
hooks: [docs/site/hooks.py]
watch: [README.md, metaround]

theme:
  name: material
  font: false  # The site loads nothing from other hosts.
  features: [content.code.copy, navigation.footer, navigation.sections]

# A page that is not listed here is still built. The hooks add index.md and reference/.
nav:
  - Home: index.md
  - Start here:
      - Tutorial: tutorial.md
      - Which function: jobs.md
      - Guarantees: guarantees.md
  - Lotteries:
      - Rounding: rounding.md
      - Exact and fair lotteries: fair.md
      - The nearest lottery: nearest.md
      - Draws: draws.md
  - Learners:
      - Online learning: online.md
      - Perturbed leaders: leaders.md
      - Daily use: daily.md
  - Problems and files:
      - Ready problems: problems.md
      - Your own problem: own-models.md
      - Too many constraints to list: many-constraints.md
      - Files and limits: files.md
      - Commands: commands.md
  - Behind it:
      - Papers: papers.md
      - Benchmarks: benchmarks.md
      - Extending metaround: extending.md
      - Architecture: architecture.md
  - Reference:
      - Functions: reference/functions.md
      - Problems: reference/problems.md
      - Results and other types: reference/types.md
      - Errors: reference/errors.md
      - For extending the package: reference/extending.md
not_in_nav: |
  /benchmarks/
  /source/

validation:
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as GitHub makes, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
