variable "name" {
  description = "The cluster's name."
  type        = string
  default     = "roster"
}

variable "location" {
  description = "The Azure region."
  type        = string
  default     = "westeurope"
}

variable "cost_centre" {
  description = "The cost-centre tag."
  type        = string
}

variable "owner" {
  description = "The owner tag."
  type        = string
}

variable "ssh_public_key" {
  description = "The text of the administrator's public RSA key."
  type        = string
}

variable "image" {
  description = "Roster's image, in a registry that the cluster can pull from."
  type        = string
}
