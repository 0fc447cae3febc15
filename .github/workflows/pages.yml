# Renders the published study and puts it on GitHub Pages. In the repository's settings, set the source of
# Pages to "GitHub Actions".
name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - run: make read ENVIRONMENT=environment.lock.yml
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  # Beside the deployment, so that another site's bad day does not hold back the book.
  links:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: github-pages
      - run: mkdir site && tar --extract --file artifact.tar --directory site
      # Publishers answer robots with 403 or 429.
      - uses: lycheeverse/lychee-action@v2
        with:
          args: --no-progress --scheme https --scheme http --accept 200..=299,403,429 'site/book/**/*.html' 'site/notebooks/*.html'

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
