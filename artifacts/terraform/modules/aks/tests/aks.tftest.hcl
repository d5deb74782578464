mock_provider "azurerm" {
  mock_resource "azurerm_virtual_network" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/test-rg/providers/Microsoft.Network/virtualNetworks/test" }
  }
  mock_resource "azurerm_subnet" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/test-rg/providers/Microsoft.Network/virtualNetworks/test/subnets/nodes" }
  }
  mock_resource "azurerm_public_ip" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/test-rg/providers/Microsoft.Network/publicIPAddresses/egress" }
  }
  mock_resource "azurerm_nat_gateway" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/test-rg/providers/Microsoft.Network/natGateways/nat" }
  }
  mock_resource "azurerm_route_table" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/test-rg/providers/Microsoft.Network/routeTables/routes" }
  }
  mock_resource "azurerm_user_assigned_identity" {
    defaults = {
      id           = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/test-rg/providers/Microsoft.ManagedIdentity/userAssignedIdentities/cluster"
      principal_id = "11111111-1111-1111-1111-111111111111"
    }
  }
  mock_resource "azurerm_kubernetes_cluster" {
    defaults = {
      node_resource_group = "MC_test"
      private_fqdn        = "test-abc.0123.privatelink.westeurope.azmk8s.io"
      kube_config_raw     = "kubeconfig"
      kube_config = [{
        host                   = "https://cluster.invalid:443"
        cluster_ca_certificate = "Y2E="
        client_certificate     = "Y2VydA=="
        client_key             = "a2V5"
        username               = "admin"
        password               = "unused"
      }]
    }
  }
}

variables {
  name           = "test"
  location       = "westeurope"
  cost_centre    = "1234"
  owner          = "platform"
  ssh_public_key = "ssh-rsa AAAAB3NzaC1yc2E= test"
}

# Targeting the cluster creates it and what it waits for, and nothing else.
run "the_cluster_waits_for_its_network_and_rights" {
  plan_options {
    target = [azurerm_kubernetes_cluster.this]
  }

  assert {
    condition     = azurerm_nat_gateway_public_ip_association.egress.public_ip_address_id == azurerm_public_ip.egress.id
    error_message = "The NAT gateway must have its address first."
  }

  assert {
    condition     = azurerm_subnet_nat_gateway_association.nodes.nat_gateway_id == azurerm_nat_gateway.this.id
    error_message = "The subnet must have its NAT gateway first."
  }

  assert {
    condition     = azurerm_subnet_route_table_association.nodes.route_table_id == azurerm_route_table.nodes.id
    error_message = "The subnet must have its route table first."
  }

  assert {
    condition     = toset([for a in azurerm_role_assignment.network : a.scope if a.role_definition_name == "Network Contributor" && a.principal_id == azurerm_user_assigned_identity.cluster.principal_id]) == toset([azurerm_subnet.nodes.id, azurerm_route_table.nodes.id])
    error_message = "The identity must be Network Contributor on the subnet and the route table first."
  }
}

run "the_cluster_is_private" {
  assert {
    condition     = azurerm_kubernetes_cluster.this.private_cluster_enabled && azurerm_kubernetes_cluster.this.private_cluster_public_fqdn_enabled != true
    error_message = "The API must have no public address or name."
  }

  assert {
    condition     = azurerm_kubernetes_cluster.this.network_profile[0].outbound_type == "userAssignedNATGateway" && azurerm_kubernetes_cluster.this.default_node_pool[0].vnet_subnet_id == azurerm_subnet.nodes.id
    error_message = "Nodes must leave through the subnet's NAT gateway."
  }

  assert {
    condition     = azurerm_kubernetes_cluster.this.network_profile[0].network_policy == "cilium" && azurerm_kubernetes_cluster.this.network_profile[0].dns_service_ip == "172.28.0.10"
    error_message = "NetworkPolicies must be enforced, and DNS be the tenth Service address."
  }

  assert {
    condition     = azurerm_resource_group.this.tags == tomap({ cost-centre = "1234", owner = "platform" })
    error_message = "The resource group must carry its cost centre and owner."
  }

  assert {
    condition     = output.host == "https://cluster.invalid:443" && output.client_key == "a2V5" && output.client_certificate == "Y2VydA==" && output.cluster_ca_certificate == "Y2E="
    error_message = "Each output must carry its own credential."
  }
}

run "a_peered_network_is_linked_to_the_zone" {
  variables {
    private_dns_links = { hub = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/hub/providers/Microsoft.Network/virtualNetworks/hub" }
  }

  assert {
    condition = [
      for link in azurerm_private_dns_zone_virtual_network_link.peers : "${link.resource_group_name} ${link.private_dns_zone_name} ${basename(link.virtual_network_id)}"
    ] == ["MC_test 0123.privatelink.westeurope.azmk8s.io hub"]
    error_message = "The link must join the hub to the zone that AKS made."
  }
}

run "the_cluster_waits_for_its_rights_on_a_zone_of_your_own" {
  plan_options {
    target = [azurerm_kubernetes_cluster.this]
  }
  variables {
    private_dns_zone = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/hub/providers/Microsoft.Network/privateDnsZones/privatelink.westeurope.azmk8s.io" }
  }

  assert {
    condition     = azurerm_kubernetes_cluster.this.private_dns_zone_id == var.private_dns_zone.id
    error_message = "The cluster must use the zone."
  }

  assert {
    condition     = azurerm_role_assignment.dns["Private DNS Zone Contributor"].scope == var.private_dns_zone.id && azurerm_role_assignment.dns["Network Contributor"].scope == azurerm_virtual_network.this.id
    error_message = "The identity must be able to write the zone and link the network first."
  }
}

run "refuses_a_zone_that_aks_cannot_use" {
  command = plan
  variables {
    private_dns_zone = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/hub/providers/Microsoft.Network/privateDnsZones/example.com" }
  }
  expect_failures = [var.private_dns_zone]
}

run "adjacent_ranges_do_not_overlap" {
  command = plan
  variables {
    service_cidr = "10.3.0.0/24"
    pod_cidr     = "10.3.4.0/22"
  }

  assert {
    condition     = azurerm_kubernetes_cluster.this.network_profile[0].dns_service_ip == "10.3.0.10"
    error_message = "DNS must follow the Services' range."
  }
}

run "refuses_a_subnet_outside_the_network" {
  command = plan
  variables {
    subnet_cidr = "10.3.0.0/24"
  }
  expect_failures = [var.subnet_cidr]
}

run "refuses_services_inside_the_network" {
  command = plan
  variables {
    service_cidr = "10.2.128.0/20"
  }
  expect_failures = [var.service_cidr]
}

run "refuses_pods_around_the_network" {
  command = plan
  variables {
    pod_cidr = "10.0.0.0/8"
  }
  expect_failures = [var.pod_cidr]
}

run "refuses_pods_among_the_services" {
  command = plan
  variables {
    pod_cidr = "172.28.64.0/18"
  }
  expect_failures = [var.pod_cidr]
}

run "refuses_a_reserved_range" {
  command = plan
  variables {
    pod_cidr = "172.31.0.0/16"
  }
  expect_failures = [var.pod_cidr]
}

run "refuses_too_few_pod_ranges" {
  command = plan
  variables {
    pod_cidr = "172.29.0.0/23"
  }
  expect_failures = [var.pod_cidr]
}

run "refuses_a_burstable_size" {
  command = plan
  variables {
    vm_size = "Standard_B2s"
  }
  expect_failures = [var.vm_size]
}

run "refuses_a_single_node" {
  command = plan
  variables {
    node_count = 1
  }
  expect_failures = [var.node_count]
}

run "refuses_an_old_kubernetes" {
  command = plan
  variables {
    kubernetes_version = "1.29"
  }
  expect_failures = [var.kubernetes_version]
}

run "refuses_a_path_for_a_key" {
  command = plan
  variables {
    ssh_public_key = "~/.ssh/id_rsa.pub"
  }
  expect_failures = [var.ssh_public_key]
}
