"""Roster's installation: the manifests of artifacts/install and artifacts/deploy, adjusted."""

import file
import regex
import yaml
import api

schema Settings:
    image: str
    directory: str = "roster-users"
    clusterURL: str = ""
    replicas: int = 2

    check:
        regex.match(image, r"^[A-Za-z0-9][-A-Za-z0-9_.:/@]*$"), "image: name one with -D image=REGISTRY/NAME:TAG"
        api.isNamespace(directory) and not regex.match(directory, r"^(default$|roster-system$|kube-)"), "directory: must be a namespace of its own"
        regex.match(clusterURL, r"^(https://[-A-Za-z0-9_.:/\[\]]+)?$"), "cluster_url: must be an https:// address"
        replicas >= 1, "replicas: is under 1"

objects = lambda s: Settings -> [{str:}] {
    text = file.read(file.current().removesuffix("install.k") + "manifests.yaml")
    text = text.replace("roster-users", s.directory)
    text = text.replace("roster:unset", s.image)
    text = text.replace("--cluster-url=", "--cluster-url=" + s.clusterURL)
    text = text.replace("\n  replicas: 2\n", "\n  replicas: ${s.replicas}\n")
    [o for o in yaml.decode_all(text) if o and (o.kind != "PodDisruptionBudget" or s.replicas > 1)]
}
