site_name: PortQueue
site_description: A job queue for Python that lives in your application's own SQL database
use_directory_urls: false # so that the pages also open straight from the disk

exclude_docs: |
  /_hooks/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # web fonts would come from another host
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

hooks:
  - docs/_hooks/repository_links.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/_hooks/api_reference.py]
            filters: ["!^_", "!^test_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            signature_crossrefs: true

nav:
  - Start:
      - index.md
      - start/install.md
      - start/quickstart.md
      - start/workflows.md
      - how-to/from-celery.md
  - How-to:
      - Adding jobs:
          - how-to/tasks.md
          - how-to/adding.md
          - how-to/transactions.md
          - how-to/keys.md
          - how-to/schedules.md
          - how-to/django.md
          - how-to/prisma.md
      - Running jobs:
          - how-to/consuming.md
          - how-to/limits.md
          - how-to/isolation.md
          - how-to/hooks.md
          - how-to/testing.md
      - Flow control:
          - how-to/fair-tenants.md
          - how-to/rate-limits.md
          - how-to/ordering.md
          - how-to/debouncing.md
          - how-to/batches.md
      - Workflows:
          - how-to/fan-out.md
          - how-to/approval.md
          - how-to/backfill.md
          - how-to/changing-workflows.md
      - Operating:
          - how-to/reading.md
          - how-to/control.md
          - how-to/pausing.md
          - how-to/production.md
          - how-to/high-availability.md
          - how-to/many-databases.md
          - how-to/migrations.md
          - how-to/dashboard.md
          - how-to/telemetry.md
      - Extending:
          - how-to/write-a-driver.md
          - how-to/write-an-adapter.md
  - Reference:
      - reference/commands.md
      - reference/engines.md
      - reference/mysql-urls.md
      - reference/postgres-urls.md
      - reference/oracle.md
      - reference/client-libraries.md
      - reference/events.md
      - reference/cron.md
      - reference/sizes.md
      - reference/telemetry.md
      - Python API:
          - reference/api/index.md
          - reference/api/portqueue.md
          - reference/api/testing.md
          - reference/api/adapters.md
          - reference/api/django.md
          - reference/api/dashboard.md
          - reference/api/telemetry.md
          - reference/api/spec.md
          - reference/api/sql.md
          - reference/api/cli.md
          - reference/api/conformance.md
  - Reasons:
      - reasons/guarantees.md
      - reasons/stalls.md
      - reasons/performance.md
      - reasons/capacity.md
      - reasons/architecture.md
