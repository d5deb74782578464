import runtime

_find = lambda all_objects: [{str:}], kind: str -> [{str:}] {
    [o for o in all_objects if o.kind == kind]
}

test_settings_reach_the_deployment = lambda {
    spec = _find(objects(Settings {image = "example.com/roster:1.10", clusterURL = "https://k8s.example.com", replicas = 3}), "Deployment")[0].spec
    assert spec.replicas == 3
    assert spec.template.spec.containers[0].image == "example.com/roster:1.10"
    assert "--cluster-url=https://k8s.example.com" in spec.template.spec.containers[0].args
}

test_one_replica_has_no_disruption_budget = lambda {
    assert len(_find(objects(Settings {image = "roster", replicas = 1}), "PodDisruptionBudget")) == 0
    assert len(_find(objects(Settings {image = "roster"}), "PodDisruptionBudget")) == 1
}

test_the_directory_moves_everywhere = lambda {
    moved = objects(Settings {image = "roster", directory = "people"})
    assert "roster-users" not in str(moved)
    assert _find(moved, "ValidatingAdmissionPolicy")[0].spec.variables[0].expression == "'people'"
}

test_a_shared_namespace_is_no_directory = lambda {
    assert "directory" in runtime.catch(lambda {
        Settings {image = "roster", directory = "kube-system"}
    })
}
