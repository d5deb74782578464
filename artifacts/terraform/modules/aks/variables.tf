variable "name" {
  description = "The cluster's name and DNS prefix, and the start of every other name."
  type        = string

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9]{0,22}[a-z0-9])?$", var.name))
    error_message = "Use up to 24 lower-case letters, digits and inner hyphens: Azure joins the name, the resource group and the region into 80 characters."
  }
}

variable "location" {
  description = "The Azure region, such as westeurope."
  type        = string

  validation {
    condition     = trimspace(var.location) != ""
    error_message = "Name a region."
  }
}

variable "resource_group_name" {
  description = "The resource group to create; NAME-rg by default."
  type        = string
  default     = null
}

variable "cost_centre" {
  description = "The cost-centre tag."
  type        = string

  validation {
    condition     = trimspace(var.cost_centre) != ""
    error_message = "Name a cost centre."
  }
}

variable "owner" {
  description = "The owner tag."
  type        = string

  validation {
    condition     = trimspace(var.owner) != ""
    error_message = "Name an owner."
  }
}

variable "tags" {
  description = "Further tags."
  type        = map(string)
  default     = {}
}

# Two ranges overlap when they are the same network at the shorter of their prefixes. Terraform has no
# function for that.

variable "vnet_cidr" {
  description = "The virtual network's range."
  type        = string
  default     = "10.2.0.0/16"

  validation {
    condition     = can(cidrnetmask(var.vnet_cidr)) && try(cidrsubnet(var.vnet_cidr, 0, 0) == var.vnet_cidr, false)
    error_message = "Give an IPv4 network, such as 10.2.0.0/16."
  }
}

variable "subnet_cidr" {
  description = "The nodes' range, inside vnet_cidr."
  type        = string
  default     = "10.2.0.0/24"

  validation {
    condition = try(
      cidrsubnet(var.subnet_cidr, 0, 0) == var.subnet_cidr &&
      split("/", var.subnet_cidr)[1] >= split("/", var.vnet_cidr)[1] &&
      cidrsubnet("${cidrhost(var.subnet_cidr, 0)}/${split("/", var.vnet_cidr)[1]}", 0, 0) == var.vnet_cidr,
      false
    )
    error_message = "Give an IPv4 network inside vnet_cidr."
  }
}

variable "service_cidr" {
  description = "The Services' range. Its tenth address is the cluster's DNS."
  type        = string
  default     = "172.28.0.0/16"

  validation {
    condition = can(cidrnetmask(var.service_cidr)) && try(
      cidrsubnet(var.service_cidr, 0, 0) == var.service_cidr && contains(range(13, 29), tonumber(split("/", var.service_cidr)[1])),
      false
    )
    error_message = "Give an IPv4 network from /13 to /28."
  }

  validation {
    condition = try(alltrue([
      for other in [var.vnet_cidr, "169.254.0.0/16", "172.30.0.0/15", "192.0.2.0/24"] : 2 == length(distinct([
        for cidr in [var.service_cidr, other] :
        cidrhost("${cidrhost(cidr, 0)}/${min(split("/", var.service_cidr)[1], split("/", other)[1])}", 0)
      ]))
    ]), false)
    error_message = "It must not overlap vnet_cidr or what AKS reserves: 169.254.0.0/16, 172.30.0.0/15 and 192.0.2.0/24."
  }
}

variable "pod_cidr" {
  description = "The pods' range. Each node takes a /24 of it."
  type        = string
  default     = "172.29.0.0/16"

  validation {
    condition = can(cidrnetmask(var.pod_cidr)) && try(
      cidrsubnet(var.pod_cidr, 0, 0) == var.pod_cidr && pow(2, 24 - split("/", var.pod_cidr)[1]) >= ceil(var.node_count * 1.1),
      false
    )
    error_message = "Give an IPv4 network with a /24 for each node, and for the tenth more that an upgrade adds."
  }

  validation {
    condition = try(alltrue([
      for other in [var.vnet_cidr, var.service_cidr, "169.254.0.0/16", "172.30.0.0/15", "192.0.2.0/24"] : 2 == length(distinct([
        for cidr in [var.pod_cidr, other] :
        cidrhost("${cidrhost(cidr, 0)}/${min(split("/", var.pod_cidr)[1], split("/", other)[1])}", 0)
      ]))
    ]), false)
    error_message = "It must not overlap vnet_cidr, service_cidr or what AKS reserves: 169.254.0.0/16, 172.30.0.0/15 and 192.0.2.0/24."
  }
}

variable "bgp_route_propagation_enabled" {
  description = "Whether the nodes learn routes from a VPN or ExpressRoute gateway."
  type        = bool
  default     = true
}

# An object, so that a plan knows whether there is a zone before it knows the zone's ID.
variable "private_dns_zone" {
  description = "A private DNS zone of your own for the API server's name. Changing it replaces the cluster."
  type        = object({ id = string })
  default     = null

  validation {
    condition     = var.private_dns_zone == null || can(regex("(?i)/privateDnsZones/([-a-z0-9]{1,32}\\.)?privatelink\\.[a-z0-9]+\\.[a-z0-9.]+$", var.private_dns_zone.id))
    error_message = "Give the resource ID of a zone named privatelink.REGION.azmk8s.io or SUBZONE.privatelink.REGION.azmk8s.io."
  }
}

variable "private_dns_links" {
  description = "Other virtual networks that must resolve the API server's name: a name for each link, and the network's ID."
  type        = map(string)
  default     = {}

  validation {
    condition     = var.private_dns_zone == null || length(var.private_dns_links) == 0
    error_message = "These links are for the zone that AKS makes. Link a zone of your own where you declare it."
  }
}

variable "vm_size" {
  description = "The size of the system pool's nodes."
  type        = string
  default     = "Standard_D4ds_v5"

  validation {
    condition     = can(regex("(?i)^Standard_[^B]", var.vm_size))
    error_message = "Give a Standard_ size outside the B series, which system pools do not support."
  }
}

variable "node_count" {
  description = "The number of nodes in the system pool."
  type        = number
  default     = 2

  validation {
    condition     = var.node_count >= 2 && var.node_count <= 1000 && floor(var.node_count) == var.node_count
    error_message = "Give a whole number from 2 to 1000."
  }
}

variable "kubernetes_version" {
  description = "The Kubernetes version; Azure's default if null."
  type        = string
  default     = null

  validation {
    condition     = var.kubernetes_version == null || try(regex("^1\\.([0-9]+)(?:\\.[0-9]+)?$", var.kubernetes_version)[0] >= 30, false)
    error_message = "Roster needs Kubernetes 1.30 or later. Give a version in quotes, such as \"1.34\"."
  }
}

variable "sku_tier" {
  description = "The control plane's pricing tier."
  type        = string
  default     = "Free"

  validation {
    condition     = contains(["Free", "Standard", "Premium"], var.sku_tier)
    error_message = "Give Free, Standard or Premium."
  }
}

variable "admin_username" {
  description = "The administrator's account on the nodes."
  type        = string
  default     = "azureuser"

  validation {
    condition     = can(regex("^[A-Za-z][-A-Za-z0-9_]*$", var.admin_username))
    error_message = "Start with a letter, and go on with letters, digits, - and _."
  }
}

variable "ssh_public_key" {
  description = "The administrator's public RSA key for the nodes: the text, not a path."
  type        = string

  validation {
    condition     = can(regex("^ssh-rsa [A-Za-z0-9+/]+=*(\\s|$)", var.ssh_public_key))
    error_message = "Give the text of a public key that starts with ssh-rsa."
  }
}
