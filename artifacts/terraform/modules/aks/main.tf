locals {
  tags = merge(var.tags, { cost-centre = var.cost_centre, owner = var.owner })
}

resource "azurerm_resource_group" "this" {
  name     = coalesce(var.resource_group_name, "${var.name}-rg")
  location = var.location
  tags     = local.tags
}

# A system-assigned identity would exist only after the cluster, too late to be given the network.
resource "azurerm_user_assigned_identity" "cluster" {
  name                = "${var.name}-identity"
  location            = var.location
  resource_group_name = azurerm_resource_group.this.name
  tags                = local.tags
}

resource "azurerm_role_assignment" "network" {
  for_each = {
    subnet      = azurerm_subnet.nodes.id
    route_table = azurerm_route_table.nodes.id
  }

  scope                = each.value
  role_definition_name = "Network Contributor"
  principal_id         = azurerm_user_assigned_identity.cluster.principal_id
  # Naming the type spares a lookup that fails while a new identity is still replicating.
  principal_type = "ServicePrincipal"
}

resource "azurerm_kubernetes_cluster" "this" {
  name                              = var.name
  location                          = var.location
  resource_group_name               = azurerm_resource_group.this.name
  dns_prefix                        = var.name
  kubernetes_version                = var.kubernetes_version
  sku_tier                          = var.sku_tier
  private_cluster_enabled           = true
  private_dns_zone_id               = var.private_dns_zone == null ? null : var.private_dns_zone.id
  role_based_access_control_enabled = true
  tags                              = local.tags

  default_node_pool {
    name                        = "system"
    temporary_name_for_rotation = "systemtmp"
    vm_size                     = var.vm_size
    node_count                  = var.node_count
    vnet_subnet_id              = azurerm_subnet.nodes.id
    tags                        = local.tags

    # Azure's default. Left out, it shows as a change in every plan.
    upgrade_settings {
      max_surge = "10%"
    }
  }

  identity {
    type         = "UserAssigned"
    identity_ids = [azurerm_user_assigned_identity.cluster.id]
  }

  linux_profile {
    admin_username = var.admin_username

    ssh_key {
      key_data = var.ssh_public_key
    }
  }

  network_profile {
    network_plugin      = "azure"
    network_plugin_mode = "overlay"
    network_data_plane  = "cilium"
    network_policy      = "cilium"
    load_balancer_sku   = "standard"
    outbound_type       = "userAssignedNATGateway"
    pod_cidr            = var.pod_cidr
    service_cidr        = var.service_cidr
    dns_service_ip      = cidrhost(var.service_cidr, 10)
  }

  # Nodes need a way out, and the identity its rights, from the first moment. No attribute says so.
  depends_on = [
    azurerm_nat_gateway_public_ip_association.egress,
    azurerm_subnet_nat_gateway_association.nodes,
    azurerm_subnet_route_table_association.nodes,
    azurerm_role_assignment.network,
    azurerm_role_assignment.dns,
  ]
}
