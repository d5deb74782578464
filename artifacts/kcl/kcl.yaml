# For "kcl main.k -Y kcl.yaml". These are the defaults; add image and replicas in the same way.
kcl_options:
- {key: env, value: dev}
- {key: directory, value: roster-users}
