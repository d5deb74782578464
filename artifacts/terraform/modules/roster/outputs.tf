output "namespace" {
  description = "The controller's namespace. Refer to it to wait for the release."
  value       = helm_release.roster.metadata.namespace
}

output "revision" {
  description = "The Helm release's revision."
  value       = helm_release.roster.metadata.revision
}
