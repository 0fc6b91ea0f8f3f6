# scripts/describe-release.sh fills in what stands in angle brackets, and a release has the result as ownership.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: ownership
spec:
  version: <TAG>
  homepage: <URL>
  shortDescription: Find who owns an object, and ownership conflicts
  description: |
    Finds objects that two Helm releases, GitOps tools or operators claim,
    checks manifests before they are applied, and shows what a delete would
    take along. It also installs and checks the ownership-guard policy.
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: <URL>/releases/download/<TAG>/kubectl-ownership-linux-amd64.tar.gz
      sha256: <SHA256 kubectl-ownership-linux-amd64.tar.gz>
      bin: kubectl-ownership
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: <URL>/releases/download/<TAG>/kubectl-ownership-linux-arm64.tar.gz
      sha256: <SHA256 kubectl-ownership-linux-arm64.tar.gz>
      bin: kubectl-ownership
    - selector:
        matchLabels: {os: darwin, arch: amd64}
      uri: <URL>/releases/download/<TAG>/kubectl-ownership-darwin-amd64.tar.gz
      sha256: <SHA256 kubectl-ownership-darwin-amd64.tar.gz>
      bin: kubectl-ownership
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: <URL>/releases/download/<TAG>/kubectl-ownership-darwin-arm64.tar.gz
      sha256: <SHA256 kubectl-ownership-darwin-arm64.tar.gz>
      bin: kubectl-ownership
    - selector:
        matchLabels: {os: windows, arch: amd64}
      uri: <URL>/releases/download/<TAG>/kubectl-ownership-windows-amd64.tar.gz
      sha256: <SHA256 kubectl-ownership-windows-amd64.tar.gz>
      bin: kubectl-ownership.exe
