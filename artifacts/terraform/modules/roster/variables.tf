variable "image" {
  description = "Roster's image, with its tag or digest."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^\\S+$", var.image))
    error_message = "Name an image that the cluster can pull."
  }
}

variable "cluster_url" {
  description = "The API server's address as people and bots reach it, for the kubeconfigs that Roster writes."
  type        = string
  default     = null
}

variable "directory" {
  description = "The namespace of the Users and Groups; roster-users by default."
  type        = string
  default     = null
}

# These are untyped on purpose. An object type would drop a misspelt expiresAt without a word, while the
# chart's schema refuses it.

variable "users" {
  description = "Each User's name with its spec, as in YAML. Removing one deletes it."
  type        = any
  default     = null
}

variable "groups" {
  description = "Each Group's name with its spec, as in YAML. Removing one deletes it."
  type        = any
  default     = null
}

variable "values" {
  description = "Further values for the chart, such as login and monitoring."
  type        = any
  default     = {}
}

variable "chart" {
  description = "The path of the chart, as a folder or a .tgz; by default the one in this repository."
  type        = string
  default     = null
}

variable "wait" {
  description = "Whether an apply waits until the pods are ready."
  type        = bool
  default     = true
}
