output "name" {
  description = "The cluster's name."
  value       = azurerm_kubernetes_cluster.this.name
}

output "resource_group_name" {
  description = "The resource group's name."
  value       = azurerm_resource_group.this.name
}

output "virtual_network_id" {
  description = "The virtual network, for a peering."
  value       = azurerm_virtual_network.this.id
}

output "route_table_name" {
  description = "The nodes' route table, for routes of your own."
  value       = azurerm_route_table.nodes.name
}

output "egress_ip" {
  description = "The address from which the cluster reaches the internet."
  value       = azurerm_public_ip.egress.ip_address
}

output "host" {
  description = "The private API server's URL."
  value       = azurerm_kubernetes_cluster.this.kube_config[0].host
  sensitive   = true
}

output "cluster_ca_certificate" {
  description = "The cluster's CA certificate, as base64 of PEM."
  value       = azurerm_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate
  sensitive   = true
}

output "client_certificate" {
  description = "The administrator's certificate, as base64 of PEM."
  value       = azurerm_kubernetes_cluster.this.kube_config[0].client_certificate
  sensitive   = true
}

output "client_key" {
  description = "The administrator's key, as base64 of PEM."
  value       = azurerm_kubernetes_cluster.this.kube_config[0].client_key
  sensitive   = true
}

output "kubeconfig" {
  description = "The administrator's kubeconfig."
  value       = azurerm_kubernetes_cluster.this.kube_config_raw
  sensitive   = true
}
