#!/usr/bin/env bash
# Removes Roster from the current cluster, however it was installed, after saying who will lose access.
set -euo pipefail
cd "$(dirname "$0")/.."

read -ra kubectl <<<"${KUBECTL:-kubectl}"
k() { "${kubectl[@]}" "$@"; }
users=users.admin.kuberoster.io
groups=groups.admin.kuberoster.io

directory=$(k get validatingadmissionpolicy roster --ignore-not-found -o 'jsonpath={.spec.variables[?(@.name=="directory")].expression}')
directory=${directory//\'/}
directory=${directory:-roster-users}
crds=$(k get crd $users $groups --ignore-not-found -o name)

clusters=memberclusters.admin.kuberoster.io
if [[ -n $(k get crd $clusters --ignore-not-found -o name) ]]; then
  members=$(k get $clusters -n roster-system -o 'jsonpath={.items[*].metadata.name}')
  if [[ -n $members ]]; then
    echo "This cluster is the hub of: $members. People would keep their access there. First run kubectl roster cluster remove for each." >&2
    exit 1
  fi
fi

losers=
if [[ $crds == *$users* ]]; then
  losers=$(k get $users -A -o 'jsonpath={range .items[*]}  User {.metadata.namespace}/{.metadata.name}{"\n"}{end}')
  me=$(k auth whoami -o 'jsonpath={.status.userInfo.username}')
  me=${me#system:serviceaccount:}
  if grep -qFx "  User ${me/://}" <<<"$losers"; then
    echo "You are the User ${me/://}, and would lose your own access halfway. Use the cluster's own administrator." >&2
    exit 1
  fi
fi
if [[ $crds == *$groups* ]]; then
  subject='{{printf "  external %s %q\n" .kind .name}}'
  externals=$(k get $groups -A -o "go-template={{range .items}}{{range .spec.externalSubjects}}$subject{{end}}{{end}}")
  mine=$(k auth whoami -o 'go-template={{with .status.userInfo}}{{printf "  external User %q\n" .username}}{{range .groups}}{{printf "  external Group %q\n" .}}{{end}}{{end}}')
  if through=$(grep -Fx -m1 "$mine" <<<"$externals"); then
    # Only a binding that is not Roster's will outlast the CRDs.
    administrators=$(k get clusterrolebindings -o "go-template={{range .items}}{{if eq .roleRef.name \"cluster-admin\"}}
      {{- if ne (printf \"%.7s\" .metadata.name) \"roster:\"}}{{range .subjects}}$subject{{end}}{{end}}{{end}}{{end}}")
    if ! grep -qFx "$mine" <<<"$administrators"; then
      echo "Roster gives you access as the ${through#  }, and nothing else binds you to cluster-admin, so you could lose your own access halfway. Use the cluster's own administrator." >&2
      exit 1
    fi
  fi
  losers+=${losers:+${externals:+$'\n'}}$externals
fi

echo "On $(k config view --minify -o 'jsonpath={.clusters[0].cluster.server}'), these will lose the access that Roster gave them:"
echo "${losers:-  nobody}"
echo "Every User and Group will be deleted, as will the namespaces roster-system and $directory with all that is in them."
answer=${CONFIRM:-}
[[ $answer == yes ]] || read -rp 'Type yes to go on: ' answer || true
if [[ $answer != yes ]]; then
  echo "Nothing was removed." >&2
  exit 1
fi

# The CRDs go before the policy that guards them.
k delete crd $users $groups $clusters access{requests,decisions}.admin.kuberoster.io --ignore-not-found --timeout=5m
# The garbage collector cannot look up an owner whose kind is gone, so it may miss what the Users owned.
k delete clusterrolebindings,rolebindings,roles,serviceaccounts,secrets -A --ignore-not-found --wait=false \
  -l app.kubernetes.io/managed-by=roster,velero.io/exclude-from-backup=true
k delete clusterrole roster-hub --ignore-not-found
k kustomize artifacts/install | sed "s/: roster-users$/: \"$directory\"/" | k delete --ignore-not-found --timeout=5m -f -
