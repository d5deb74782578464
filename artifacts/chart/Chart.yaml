apiVersion: v2
name: roster
description: Revocable, least-privilege access to Kubernetes for people and bots, with no identity provider
type: application
# "make release" sets both versions.
version: 0.0.0-dev
appVersion: dev
kubeVersion: ">=1.30.0-0"
keywords: [rbac, users, access, serviceaccount]
