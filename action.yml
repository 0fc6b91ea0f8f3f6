name: ownership-guard check
description: Says in the pull request what a GitOps or Helm change will destroy
branding: {icon: shield, color: red}
inputs:
  arguments:
    description: >-
      Those of `kubectl ownership check`. Quotes work as in a shell; nothing is expanded. Without `-f`, `--delete` or
      `--base-ref`, the checkout is compared with the base of the pull request.
    default: --strict
  install-renderers:
    description: With `false`, it uses the flate, kustomize and helm on the PATH in place of the pinned ones.
    default: "true"
  id:
    description: Tells the comments of several checks in one pull request apart, such as one for each cluster.
    default: check
  token:
    description: It needs `pull-requests` with `write`.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install the plugin
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
    - name: Check, and comment
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/check.sh"'
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        ID: ${{ inputs.id }}
        INSTALL_RENDERERS: ${{ inputs.install-renderers }}
        TOKEN: ${{ inputs.token }}
