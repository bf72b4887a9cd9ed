site_name: Onoma
site_dir: build/manual
strict: true
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            members_order: source
            separate_signature: true
            heading_level: 3
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_options: { warn_missing_types: false }
nav:
  - index.md
  - Use:
      [tagging.md, documents.md, redaction.md, pii.md, summary.md, linking.md, lists.md, model.md,
       multilingual-model.md, open-types.md, server.md, integrations.md]
  - Train:
      [choosing.md, training.md, no-labels.md, teachers.md, annotation.md, vectors.md, languages.md,
       transformers.md, networks.md, recipes.md]
  - Reference: [formats.md, scoring.md, api.md, speed.md, architecture.md]
