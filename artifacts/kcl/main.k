"""Prints Roster's installation and a team, for "kcl main.k | kubectl apply -f -"."""

import manifests
import install
import team

_env = option("env", type="str", default="dev", help="dev or prod")
_part = option("part", type="str", default="all", help="install, team or all")
_directory = option("directory", type="str", default="roster-users", help="the directory namespace")

assert _env in ["dev", "prod"], "env: must be dev or prod"
assert _part in ["install", "team", "all"], "part: must be install, team or all"

_installation = [] if _part == "team" else install.objects(install.Settings {
    image = option("image", type="str", default="", help="the controller's image")
    directory = _directory
    clusterURL = option("cluster_url", type="str", default="", help="the API server's address in kubeconfigs")
    replicas = option("replicas", type="int", default=2 if _env == "prod" else 1, help="the number of controllers")
})
_team = [] if _part == "install" else [*team.groups(_env, _directory), *team.users(_env, _directory)]

manifests.yaml_stream([*_installation, *_team], opts={ignore_none = True})
