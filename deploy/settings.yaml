# The policy's settings: see docs/settings.md. After a change, run `make deploy-config`.
{}
