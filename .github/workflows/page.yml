# Publishes the page that the nightly matrix drew. Under Settings > Pages, the source must be "GitHub Actions".
name: Page

on:
  workflow_run:
    workflows: [Matrix]
    types: [completed]
    branches: [main]

permissions: {}

concurrency:
  group: page

jobs:
  publish:
    name: Publish the page
    # The matrix fails on any change from a baseline, and that is when its page matters most.
    # A run that a stranger's pull request started must never be published, whatever its workflow is named.
    if: >-
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
      && contains(fromJSON('["schedule", "workflow_dispatch"]'), github.event.workflow_run.event)
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: matrix
          path: site
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - run: mv site/matrix.html site/index.html
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
