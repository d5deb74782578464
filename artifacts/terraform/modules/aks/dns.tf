# The API server's name resolves only in networks that are linked to its private DNS zone. Peering links none.

# AKS makes a zone in the nodes' resource group. Its name is the API server's without the first label.
resource "azurerm_private_dns_zone_virtual_network_link" "peers" {
  for_each = var.private_dns_links

  name                  = each.key
  resource_group_name   = azurerm_kubernetes_cluster.this.node_resource_group
  private_dns_zone_name = regex("^[^.]+\\.(.+)$", azurerm_kubernetes_cluster.this.private_fqdn)[0]
  virtual_network_id    = each.value
  tags                  = local.tags
}

# In a zone of your own, AKS writes the record and links the cluster's network.
resource "azurerm_role_assignment" "dns" {
  for_each = var.private_dns_zone == null ? {} : {
    "Private DNS Zone Contributor" = var.private_dns_zone.id
    "Network Contributor"          = azurerm_virtual_network.this.id
  }

  scope                = each.value
  role_definition_name = each.key
  principal_id         = azurerm_user_assigned_identity.cluster.principal_id
  principal_type       = "ServicePrincipal"
}
