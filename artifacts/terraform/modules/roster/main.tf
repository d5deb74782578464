locals {
  chart = coalesce(var.chart, "${path.module}/../../../chart")

  # The provider sees no change inside a local chart, so its hash goes into the release.
  chart_hash = endswith(local.chart, ".tgz") ? filesha256(local.chart) : sha256(join("", [
    for file in sort(fileset(local.chart, "**")) : "${file}${filesha256("${local.chart}/${file}")}"
  ]))

  settings = { image = var.image, clusterURL = var.cluster_url, directory = var.directory, users = var.users, groups = var.groups }
}

# Users and Groups go through the release: kubernetes_manifest would need the CRDs before the plan.
resource "helm_release" "roster" {
  name             = "roster"
  namespace        = "roster-system"
  create_namespace = true
  chart            = local.chart
  description      = "Chart ${local.chart_hash}"
  lint             = true
  wait             = var.wait
  max_history      = 10

  # Only what is set, so that a default here never overrides var.values.
  values = [yamlencode(var.values), yamlencode({ for name, value in local.settings : name => value if value != null })]
}
