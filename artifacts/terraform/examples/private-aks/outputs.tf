output "kubeconfig" {
  description = "The administrator's kubeconfig."
  value       = module.aks.kubeconfig
  sensitive   = true
}

output "egress_ip" {
  description = "The address from which the cluster reaches the internet."
  value       = module.aks.egress_ip
}
