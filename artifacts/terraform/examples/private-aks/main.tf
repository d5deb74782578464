terraform {
  required_version = ">= 1.9"

  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.74"
    }
    helm = {
      source  = "hashicorp/helm"
      version = "~> 3.1"
    }
  }
}

provider "azurerm" {
  features {}
}

module "aks" {
  source = "../../modules/aks"

  name           = var.name
  location       = var.location
  cost_centre    = var.cost_centre
  owner          = var.owner
  ssh_public_key = var.ssh_public_key
}

# The API is private: this provider works only from a machine that can resolve and reach it.
provider "helm" {
  kubernetes = {
    host                   = module.aks.host
    cluster_ca_certificate = base64decode(module.aks.cluster_ca_certificate)
    client_certificate     = base64decode(module.aks.client_certificate)
    client_key             = base64decode(module.aks.client_key)
  }
}

module "roster" {
  source = "../../modules/roster"

  image = var.image
  # A sensitive address would hide every change of access from the plan.
  cluster_url = nonsensitive(module.aks.host)

  groups = {
    developers = {
      grants = [{ name = "work", clusterRole = "edit", namespaces = ["dev", "preview-*"] }]
    }
  }

  users = {
    alice = { email = "alice@example.com", groups = [{ name = "developers" }] }
    bob   = { groups = [{ name = "developers", expiresAt = "2099-01-01T00:00:00Z" }] }
  }
}
