"""An example team. Replace it with your own."""

import api

groups = lambda env: str, directory: str -> [api.Group] {
    [api.Group {
        metadata = {name = "developers", namespace = directory}
        if env == "prod":
            spec.grants = [{name = "read", clusterRole = "view", namespaces = ["web"]}]
        else:
            spec.grants = [{name = "work", clusterRole = "edit", namespaces = ["web-dev", "preview-*"]}]
    }]
}

users = lambda env: str, directory: str -> [api.User] {
    specs: {str:api.UserSpec} = {
        alice = {
            nickname = "爱丽丝"
            email = "alice@example.com"
            groups = [{name = "developers"}]
        }
        bob = {
            groups = [{name = "developers"}]
            if env == "prod":
                grants = [{
                    name = "on-call"
                    clusterRole = "edit"
                    namespaces = ["web"]
                    expiresAt = "2099-01-01T00:00:00Z"
                }]
        }
    }
    [api.User {
        metadata = {name = username, namespace = directory}
        spec = userSpec
    } for username, userSpec in specs]
}
