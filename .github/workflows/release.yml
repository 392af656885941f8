# Publishes the images for amd64 and arm64, and tags a commit that names them by digest.
# Set the version in quickstarted/__init__.py, then start this workflow by hand.
name: Release
on: workflow_dispatch
concurrency: release
permissions: {}
defaults:
  run:
    shell: bash

jobs:
  images:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
      packages: write
    env:
      QUICKSTARTED_REGISTRY: none
    outputs:
      registry: ${{ steps.push.outputs.registry }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the images, and try them
        run: |
          make images
          .venv/bin/qs doctor
          .venv/bin/qs run --example hello --matrix image=quickstarted-python,quickstarted-node
      - id: push
        name: Push them
        env:
          TOKEN: ${{ github.token }}
        run: |
          host=$(python3 -c 'from proxy.registries import GITHUB_IMAGES; print(GITHUB_IMAGES)')
          registry="$host/${GITHUB_REPOSITORY,,}"
          docker login "$host" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          .venv/bin/python scripts/publish_images.py push "$registry"
          echo "registry=$registry" >> "$GITHUB_OUTPUT"

  release:
    needs: images
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ needs.images.outputs.registry }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make .venv/.dev
      - name: Join the architectures, and record the digests
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          .venv/bin/python scripts/publish_images.py join "$REGISTRY" | tee images/released.txt
          docker logout "${REGISTRY%%/*}"
      - name: Run the wheel as a new user would
        run: |
          .venv/bin/uv build
          .venv/bin/uv tool run --from dist/*.whl qs run --example hello | tee "$RUNNER_TEMP/log"
          if grep -q '^Building' "$RUNNER_TEMP/log"; then
            echo "::error::The images cannot be pulled without a login. Make the packages public."
            exit 1
          fi
      - name: Tag and release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag="v$(.venv/bin/python -c 'import quickstarted; print(quickstarted.__version__)')"
          git add images/released.txt
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.invalid" \
            commit --allow-empty --message "Name the images of $tag"
          gh auth setup-git
          git push origin "HEAD:refs/tags/$tag"
          gh release create "$tag" dist/* --verify-tag --notes "See CHANGELOG.md."
